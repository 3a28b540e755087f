from functools import cache

from django.http import HttpRequest

from .models import Report


def waiting_reports(request: HttpRequest) -> dict[str, object]:
    """A context processor, for the menus."""

    @cache
    def count() -> int:
        is_moderator = request.user.has_perm("moderation.moderate")
        return Report.objects.filter(state=Report.State.OPEN).count() if is_moderator else 0

    return {"waiting_reports": count}
