"""Groups and group chats, which are stored although nothing plays them yet."""

import hashlib
import json
from typing import Any

from django.core.files.base import ContentFile
from django.utils.translation import gettext as _

from accounts.models import User
from characters.storing import name_files, with_files
from conversations.models import KeptFile
from engine.files.documents import FileError

MAX_KEPT = 5000  # of one player


def keep(owner: User, kind: str, name: str, documents: list[Any]) -> bool:
    """False if it was here already. A newer one of the same name replaces it."""
    lines = (json.dumps(each, ensure_ascii=False) for each in documents)
    content = "\n".join(lines).encode()
    same = owner.kept_files.filter(kind=kind, name=name[:200])
    digest = hashlib.sha256(content).hexdigest()
    if same.filter(digest=digest).exists():
        return False
    if owner.kept_files.count() >= MAX_KEPT:
        raise FileError(_("You can keep {} groups and group chats at most.").format(MAX_KEPT))
    file = ContentFile(content, "kept")
    row = KeptFile(owner=owner, kind=kind, name=name[:200], digest=digest, file=file)
    name_files([row.file])

    def write() -> None:
        same.delete()
        row.file = row.file.name  # it is stored by now
        row.save()

    with_files([row.file], write)
    return True
