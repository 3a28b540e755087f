from django.db import Error as DatabaseError
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from .models import SiteSettings


def this_site(request: HttpRequest) -> dict[str, object]:
    """A context processor."""

    def load() -> SiteSettings:
        try:
            return SiteSettings.load()
        except DatabaseError:  # the page may be the one that says so
            return SiteSettings()

    return {"this_site": SimpleLazyObject(load)}
