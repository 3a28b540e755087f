"""Whom a name in a scene's reply stands for."""

import re
from functools import lru_cache

from .guard import fold, plain
from .registry import SUGGEST, Cast

NARRATOR = "Narrator"
MAX_NAME = 60
ANY_PLAYER = ("user", "you", "用户", "你")

_NARRATORS = ("narrator", "narration", "the narrator", "旁白", "叙述者")
_NOT_NAMES = ("name", "speaker", "character", "passer-by", "名字")  # copied from our rule
_ARTICLES = ("the", "a", "an")
_AFTER_A_NAME = re.compile(r"[:：,，(（|｜]")


def stage_name(name: str) -> str:
    """With nothing that could end its marker or its label, or be taken for a list's."""
    kept = "".join(" " if plain(c) in tuple("{}[]<>|:*\0") or c.isspace() else c for c in name)
    tidy = " ".join("".join(filter(str.isprintable, kept)).split())[:MAX_NAME].strip()
    return f"{tidy}_" if fold(tidy) in SUGGEST.spellings else tidy


def name_key(name: str) -> str:
    return " ".join("".join(map(plain, name)).casefold().replace("_", " ").split()).strip('"“” ')


def known_names(cast: Cast) -> dict[str, str]:
    """By `name_key`: the cast, the narrator, and the player, who stands for `cast.user`."""
    return _known(cast.names, cast.user)


@lru_cache(maxsize=1024)
def _known(names: tuple[str, ...], user: str) -> dict[str, str]:
    short: dict[str, set[str]] = {}
    for name in (*names, user):
        words = name_key(name).replace("·", " ").split()
        for word in {*words[:1], *words[-1:]} - {*_ARTICLES}:
            short.setdefault(word, set()).add(name)
    known = {word: min(bearers) for word, bearers in short.items() if len(bearers) == 1}
    known |= dict.fromkeys(_NARRATORS, NARRATOR) | dict.fromkeys(ANY_PLAYER, user)
    return known | {name_key(name): name for name in (user, *names) if name_key(name)}


def speaker_named(written: str, cast: Cast) -> str:
    """A known name as the story spells it, or else a walk-on's. Empty if it is no name."""
    known = known_names(cast)
    if whole := known.get(name_key(written.strip(":：=* "))):
        return whole
    name = stage_name(_AFTER_A_NAME.split(written.lstrip(":：=* "))[0]).strip('"“” ')
    key = name_key(name)
    longer = (each for each in cast.names if key.startswith(f"{name_key(each)} "))
    is_a_name = key not in _NOT_NAMES and not fold(name).startswith(SUGGEST.name)
    return known.get(key) or next(longer, name * (is_a_name and any(map(str.isalnum, name))))


def named_in(line: str, names: tuple[str, ...], cast: Cast) -> list[str]:
    """Those of `names` whom a line mentions, in its order."""
    text, places = name_key(line), dict[str, int]()
    for key, name in known_names(cast).items():
        if name in names and (found := re.search(rf"(?<![a-z]){re.escape(key)}(?![a-z])", text)):
            places[name] = min(places.get(name, len(text)), found.start())
    return sorted(places, key=places.__getitem__)
