"""What all of the site's admin pages do differently from Django's."""

from typing import Any, TypeVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest
from django.utils.translation import gettext as _

from .merging import SEEN, MergingForm, MergingFormSet
from .searching import Search

Row = TypeVar("Row", bound=Model)


class MergingModelForm(MergingForm, forms.ModelForm[Any]):
    pass


class _Merging(admin.options.BaseModelAdmin[Any]):
    """Its form must be a `MergingForm`."""

    form: Any = MergingModelForm

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        (title, first), *others = fieldsets = super().get_fieldsets(request, obj)
        is_listed = SEEN in first["fields"]  # as when the fields are the form's own
        if is_listed or obj is None or not self.has_change_permission(request, obj):
            return fieldsets
        return [(title, {**first, "fields": (*first["fields"], SEEN)}), *others]


class SharedInline(_Merging):
    formset: Any = MergingFormSet


class SearchingAdmin(admin.ModelAdmin[Row]):
    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Row], search_term: str
    ) -> tuple[QuerySet[Row], bool]:
        fields = self.get_search_fields(request)
        return Search(search_term).narrow(queryset, *fields) if fields else queryset, False


class SharedAdmin(_Merging, SearchingAdmin[Row]):
    """For rows that several people edit."""

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        if request.POST and self.get_object(request, unquote(object_id)) is None:
            raise Http404  # whose page shows what was typed
        return super().change_view(request, object_id, *args, **kwargs)

    def render_change_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.FILES:
            messages.warning(request, _("Files are not kept on this page. Choose yours again."))
        return super().render_change_form(request, *args, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        rows = [row for formset in formsets for row in formset if getattr(row, "kept", ())]
        if kept := [*getattr(form, "kept", ()), *(str(row.instance) for row in rows)]:
            notice = _("These were changed elsewhere meanwhile, and those changes are kept: %s.")
            messages.info(request, notice % ", ".join(kept))

    def users_of(self, row: Row) -> list[str]:
        """What would lose this row without being deleted, which Django does not list."""
        return []

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        listed, *rest = super().get_deleted_objects(objs, request)
        return [*listed, *(user for row in objs for user in self.users_of(row))], *rest

    def log_deletions(self, request: HttpRequest, queryset: QuerySet[Row]) -> Any:
        # Django writes several at once with no signal, and the audit log follows that signal.
        return [super(SharedAdmin, self).log_deletions(request, [row]) for row in queryset]  # type: ignore[arg-type]
