from typing import Any

from django.contrib import admin
from django.db import models
from django.http import HttpRequest

from accounts.access import signed_in
from characters import revisions
from characters.models import Character, LoreEntry
from characters.models.lore import validate_keys
from characters.widgets import text_boxes
from common.admin import MergingModelForm, SharedAdmin, SharedInline
from engine.matching import split_keys

FIELDS = (
    ("title", "enabled", "constant"),
    "keys",
    "content",
    ("secondary_keys", "logic"),
    ("case_sensitive", "whole_words", "triggers_others", "triggered_by_others"),
    ("order", "priority"),
)


class LoreForm(MergingModelForm):
    def clean_keys(self) -> str:
        return self._checked("keys")

    def clean_secondary_keys(self) -> str:
        return self._checked("secondary_keys")

    def _checked(self, name: str) -> str:
        """An unusable pattern that came with a card does not stand in the way of other edits."""
        keys: str = self.cleaned_data[name]
        had = split_keys(getattr(self.instance, name))
        validate_keys("\n".join(key for key in split_keys(keys) if key not in had))
        return keys


class LoreInline(SharedInline, admin.StackedInline[LoreEntry, Character]):
    model = LoreEntry
    form = LoreForm
    classes = ("collapse",)
    formfield_overrides = text_boxes(3)
    extra = 0
    fields = FIELDS


@admin.register(LoreEntry)
class LoreAdmin(SharedAdmin[LoreEntry]):
    """For books that are too large for the character's own page."""

    form = LoreForm
    list_display = ("__str__", "character", "enabled", "constant", "order")
    search_fields = ("title", "keys", "content")
    formfield_overrides = text_boxes(4)
    fields = ("character", *FIELDS)
    list_filter = (("character", admin.RelatedOnlyFieldListFilter),)

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[LoreEntry]:
        return super().get_queryset(request).filter(character__owner=None)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        shared = Character.objects.filter(owner=None)
        return super().formfield_for_foreignkey(db_field, request, queryset=shared, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("character",) if obj else ()

    def save_model(self, request: HttpRequest, obj: LoreEntry, form: Any, change: bool) -> None:
        with revisions.recording(obj.character, signed_in(request)):
            super().save_model(request, obj, form, change)

    def delete_model(self, request: HttpRequest, obj: LoreEntry) -> None:
        self.delete_queryset(request, LoreEntry.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: models.QuerySet[LoreEntry]) -> None:
        for character in Character.objects.filter(pk__in=queryset.values("character")):
            with revisions.recording(character, signed_in(request)):
                queryset.filter(character=character).delete()
