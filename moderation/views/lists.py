from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from accounts.access import signed_in
from common.problems import problem
from moderation import audit
from moderation.access import moderators_only, readable
from moderation.exports import Row, export
from moderation.forms import ConversationFilter, QueueFilter
from moderation.models import Report

PER_PAGE = 50
MAX_EXPORTED = 10_000


def queue_filter(request: HttpRequest) -> QueueFilter:
    return QueueFilter({"state": Report.State.OPEN, **request.GET.dict()})


@require_safe
@moderators_only
def queue(request: HttpRequest) -> HttpResponse:
    form = queue_filter(request)
    page = Paginator(form.reports(), PER_PAGE).get_page(request.GET.get("page"))
    if shown := ", ".join(str(report.pk) for report in page):
        audit.log(signed_in(request), "read queue", f"reports {shown}")
    return render(request, "moderation/queue.html", {"form": form, "page": page})


@require_safe
@moderators_only
def export_queue(request: HttpRequest, extension: str) -> HttpResponse:
    reports = queue_filter(request).reports()
    if (count := reports.count()) > MAX_EXPORTED:
        cause = _("An export holds %s reports at most. Filter them by date, and try again.")
        return problem(request, _("Too many reports"), cause % MAX_EXPORTED, status=400)
    response = export(map(_row, reports), "reports", extension)
    audit.log(signed_in(request), "export queue", f"{count} reports")
    return response


@require_safe
@moderators_only
def conversations(request: HttpRequest) -> HttpResponse:
    form = ConversationFilter(request.GET)
    found = form.narrow(readable(signed_in(request)), "owner", "updated").order_by("-updated")
    page = Paginator(found.prefetch_related("members"), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "moderation/conversations.html", {"form": form, "page": page})


def _row(report: Report) -> Row:
    return {
        "time": report.created.isoformat(timespec="seconds"),
        "state": report.state,
        "player": report.player,
        "speaker": report.speaker,
        "reason": report.why,
        "note": report.note,
        "text": report.evidence,
        "character": report.character.name if report.character else "",
        "id": str(report.pk),
    }
