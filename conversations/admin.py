from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from common.read_only import ReadOnlyAdmin

from .ledger.dashboard import dashboard
from .models import ModelRequest

NOTHING = "-"  # an empty cell would be shown as unknown


@admin.register(ModelRequest)
class LedgerAdmin(ReadOnlyAdmin):
    list_display = (
        *("when", "purpose", "model", "prompt_tokens", "cached_tokens", "completion_tokens"),
        *("price", "trouble", "inspector"),
    )
    list_filter = (
        "created",
        "model",
        ("character", admin.RelatedOnlyFieldListFilter),
        "purpose",
        "miss",
    )
    list_per_page = 50
    empty_value_display = "?"
    fields = (
        *("created", "purpose", "model", "character", "prompt_tokens", "cached_tokens"),
        *("written_tokens", "completion_tokens", "cost", "first_text_ms", "had_suggestions"),
        *("miss", "failure", "is_fallback"),
    )

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        wide_page = {"title": _("Cost ledger"), "is_nav_sidebar_enabled": False}
        response = super().changelist_view(request, wide_page)
        if isinstance(response, TemplateResponse) and "cl" in (
            context := response.context_data or {}
        ):
            context["dashboard"] = dashboard(context["cl"].queryset)
        return response

    @admin.display(description=_("time"), ordering="created")
    def when(self, row: ModelRequest) -> str:
        return f"{row.created:%m-%d %H:%M}"

    @admin.display(description=_("cost"), ordering="cost")
    def price(self, row: ModelRequest) -> str | None:
        return None if row.cost is None else f"{row.cost:.5f}"

    @admin.display(description=_("miss or failure"))
    def trouble(self, row: ModelRequest) -> str:
        stood_in = row.is_fallback and not row.failure and str(_("for a model that had failed"))
        return stood_in or row.get_miss_display() or row.failure or NOTHING

    @admin.display(description="")
    def inspector(self, row: ModelRequest) -> str:
        if row.conversation_id is None or not row.fingerprint:
            return NOTHING
        url = reverse("moderation:prompt", args=[row.pk])
        return format_html('<a href="{}">{}</a>', url, _("Inspect"))
