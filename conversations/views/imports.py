"""One page takes every kind of file, several at a time, and says what became of each."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from accounts import quotas
from accounts.access import signed_in
from accounts.models import User
from characters import importing
from characters.access import editable, playable, require_room_for_private
from characters.models import Character
from common.refusal import Refusal
from conversations.stories.importing import import_chat
from engine.files.chat import read_chat
from engine.files.documents import FileError
from engine.files.recognise import MAX_FILE_BYTES, Kind, Upload, recognise


@dataclass
class Result:
    filename: str
    summary: str = ""
    error: str = ""
    warnings: list[str] = field(default_factory=list)
    character: Character | None = None
    url: str = ""


def import_files(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    can_share = user.has_perm("characters.add_character")
    slug = request.POST.get("character") or request.GET.get("character", "")
    batch = _Batch(user, playable(user).filter(slug=slug.replace("\0", "")).first())
    batch.shared = can_share and "private" not in request.POST
    context = {
        "results": batch.run(request.FILES.getlist("files")),
        "choices": _choices(user),  # after the batch, so that its cards are among them
        "chosen": slug,
        "can_share": can_share,
    }
    return render(request, "conversations/import.html", context)


def _choices(user: User) -> dict[str, list[tuple[str, str]]]:
    """Slugs and labels, in groups by what each character can be given."""
    characters = list(playable(user).order_by("name", "pk").values_list("slug", "name"))
    namesakes: Counter[str] = Counter()
    changeable = set(editable(user).values_list("slug", flat=True))
    groups: dict[str, list[tuple[str, str]]] = {}
    for slug, name in sorted(characters, key=lambda character: character[0] not in changeable):
        group = _("Lore, pictures and chats") if slug in changeable else _("Chats only")
        namesakes[name] += 1
        label = f"{name} ({namesakes[name]})" if namesakes[name] > 1 else name
        groups.setdefault(group, []).append((slug, label))
    return groups


class _Batch:
    def __init__(self, user: User, chosen: Character | None) -> None:
        self.shared = False
        self._user, self._chosen = user, chosen
        self._imported: list[Character] = []

    def run(self, files: list[UploadedFile[Any]]) -> list[Result]:
        results = [Result(file.name or "") for file in files]
        # Cards go first, so that the other files can belong to them. One file is held at a time.
        for cards in (True, False):
            for file, result in zip(files, results, strict=True):
                if not (result.summary or result.error):
                    self._try(file, result, cards, is_alone=len(files) == 1)
        return results

    def _try(self, file: UploadedFile[Any], result: Result, cards: bool, is_alone: bool) -> None:
        try:
            if cards:
                quotas.take("uploads", self._user.pk, file.size or 0)
            file.seek(0)
            upload = recognise(file.read(MAX_FILE_BYTES + 1), result.filename)
            if is_alone or (upload.kind is Kind.CARD) == cards:
                self._store(upload, result)
                result.warnings = upload.warnings
        except (FileError, Refusal) as error:
            result.error = str(error)

    def _store(self, upload: Upload, result: Result) -> None:
        if upload.kind is Kind.CARD:
            if not self.shared:
                require_room_for_private(self._user)
            character = importing.import_card(upload, None if self.shared else self._user)
            self._imported.append(character)
            summary, count = (
                _("%(name)s is ready. Lore entries: %(count)s."),
                character.lore.count(),
            )
        elif upload.kind is Kind.CHAT:
            chat = read_chat(upload)
            character = self._target(chat.character_name)
            story = import_chat(chat, upload.stem, self._user, character, upload.warnings)
            result.url = story.get_absolute_url()
            summary, count = _("A story with %(name)s. Messages: %(count)s."), story.path().count()
        else:
            character = self._target()
            if not editable(self._user).filter(pk=character.pk).exists():
                raise Refusal(_("You cannot change %s.") % character.name)
            if upload.kind is Kind.PACK:
                summary, count = (
                    _("Pictures added to %(name)s: %(count)s."),
                    importing.import_pack(upload, character),
                )
            else:
                summary, count = (
                    _("Lore entries for %(name)s: %(count)s."),
                    importing.import_lorebook(upload, character),
                )
        result.summary = summary % {"name": character.name, "count": count}
        result.character = (
            character if playable(self._user).filter(pk=character.pk).exists() else None
        )

    def _target(self, name: str = "") -> Character:
        named = playable(self._user).filter(name__iexact=name).last() if name else None
        only = self._imported[0] if len(self._imported) == 1 else None
        if character := self._chosen or named or only:
            return character
        raise Refusal(_("Choose the character that this file belongs to, and add it again."))
