"""What is where in SillyTavern's data folder. Only paths are looked at here."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

MAX_FILES = 100_000  # in the folder or archive, wanted or not
MAX_BYTES = 8 * 2**30

SETTINGS = "settings.json"
GROUPS, GROUP_CHATS, PRESETS = "groups", "group chats", "OpenAI Settings"
# Nothing outside these is ever opened, `secrets.json` least of all.
FOLDERS = ("characters", "chats", "worlds", "User Avatars", GROUPS, GROUP_CHATS, PRESETS)
_PICTURES = (".png", ".webp", ".jpg", ".jpeg", ".gif", ".avif")
_COPIES = {"backups", "thumbnails", "node_modules", "extensions", "public", "default"}


@dataclass
class Layout:
    """Paths within the library. A card is known by its file's name, less the extension."""

    root: str = ""
    cards: list[str] = field(default_factory=list)
    books: list[str] = field(default_factory=list)
    expressions: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    chats: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    presets: list[str] = field(default_factory=list)
    others: set[str] = field(default_factory=set)
    other_roots: list[str] = field(default_factory=list)
    backgrounds: int = 0


def origin_of(name: str) -> str:
    """What a file of that name is known by, once it has been imported."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]


def is_library(paths: Iterable[str]) -> bool:
    """A picture pack may well have a folder named `characters`, so that alone does not do."""
    return any(
        (parts[-2:-1] == ["worlds"] and path.endswith(".json"))
        or (
            (parts[-3:-2] == ["chats"] or parts[-2:-1] == [GROUP_CHATS]) and path.endswith(".jsonl")
        )
        or parts[-1] == SETTINGS
        for path, parts in ((path, path.split("/")) for path in paths)
    )


def layout_of(paths: Iterable[str]) -> Layout | None:
    """Of the user who has the most, if the folder holds several. None if it is no library."""
    by_root: defaultdict[str, list[str]] = defaultdict(list)
    paths = sorted(paths)
    for path in paths:
        *folders, _name = parts = path.split("/")
        place = next((n for n, folder in enumerate(folders) if folder in FOLDERS), None)
        if place is not None and _COPIES.isdisjoint(folders[1:place] + folders[:1] * (place == 1)):
            by_root["".join(f"{part}/" for part in parts[:place])].append("/".join(parts[place:]))
    if not by_root:
        return None
    root = max(by_root, key=lambda root: len(by_root[root]))
    layout = Layout(root, other_roots=[other for other in by_root if other != root])
    for path in by_root[root]:
        _place(PurePosixPath(path), layout)
    layout.others |= {SETTINGS} if root + SETTINGS in paths else set()
    layout.backgrounds = sum(path.startswith(f"{root}backgrounds/") for path in paths)
    return layout


def _place(path: PurePosixPath, layout: Layout) -> None:
    folder, depth, suffix = path.parts[0], len(path.parts), path.suffix.lower()
    if path.name.lower() == "secrets.json":
        return
    if folder == "characters" and depth == 2:
        layout.cards.append(str(path))
    elif folder == "characters" and suffix in _PICTURES:
        layout.expressions[path.parts[1]].append(str(path))
    elif folder == "worlds" and suffix == ".json":
        layout.books.append(str(path))
    elif (folder, depth) in (("chats", 3), (GROUP_CHATS, 2)) and suffix in (".jsonl", ".json"):
        layout.chats.append(str(path))
    elif folder in (GROUPS, PRESETS) and suffix == ".json":
        (layout.groups if folder == GROUPS else layout.presets).append(str(path))
    else:
        layout.others.add(str(path))
