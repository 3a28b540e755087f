"""What libraries have brought someone. It may since have been renamed, published or deleted."""

from accounts.models import User
from common.database import queued
from engine.files.library import origin_of

from .models import Arrival


class Arrivals:
    def __init__(self, owner: User | None) -> None:
        self._owner = owner

    def __contains__(self, identity: tuple[str, ...]) -> bool:
        return Arrival.objects.filter(owner=self._owner, digest=origin_of(ascii(identity))).exists()

    def note(self, *identities: tuple[str, ...]) -> None:
        digests = (origin_of(ascii(each)) for each in identities if each not in self)
        if rows := [Arrival(owner=self._owner, digest=digest) for digest in digests]:
            queued(Arrival.objects.bulk_create, rows)
