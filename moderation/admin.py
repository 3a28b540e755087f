from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from common.admin import SharedAdmin
from common.read_only import ReadOnlyAdmin

from .audit import EVENTS
from .models import AuditEntry, WordRule


@admin.register(WordRule)
class WordRuleAdmin(SharedAdmin[WordRule]):
    list_display = ("name", "enabled")


class EventFilter(admin.SimpleListFilter):
    title, parameter_name = _("what"), "event"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return EVENTS.items()

    def queryset(self, request: HttpRequest, entries: QuerySet[AuditEntry]) -> QuerySet[AuditEntry]:
        return entries.filter(event=self.value()) if self.value() else entries


@admin.register(AuditEntry)
class AuditAdmin(ReadOnlyAdmin):
    list_display = ("created", "actor", "what", "subject", "note")
    list_filter = ("created", EventFilter, "actor")
    search_fields = ("subject", "note")

    @admin.display(description=_("what"), ordering="event")
    def what(self, entry: AuditEntry) -> str:
        return str(EVENTS.get(entry.event, entry.event))
