from typing import Any, ClassVar

from django import forms
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from characters.fields import StoryFormField

from .models import MAX_NOTE, Action, Report

_DAY = forms.DateInput({"type": "date"})


class ReportForm(forms.ModelForm[Report]):
    class Meta:
        model = Report
        fields = ("reason", "note")
        widgets: ClassVar = {"note": forms.Textarea({"rows": 3})}


class NoteForm(forms.Form):
    note = StoryFormField(required=False, max_length=MAX_NOTE)


class ActionForm(NoteForm):
    kind = forms.ChoiceField(choices=Action.Kind.choices)
    message = forms.IntegerField(required=False)


class ConversationFilter(forms.Form):
    user = forms.CharField(label=_("Player"), required=False)
    character = forms.CharField(label=_("Character"), required=False)
    since = forms.DateField(label=_("From"), required=False, widget=_DAY)
    until = forms.DateField(label=_("To"), required=False, widget=_DAY)

    def narrow(self, found: QuerySet[Any], user: str, time: str) -> QuerySet[Any]:
        if not self.is_valid():
            return found.none()
        lookups = {
            "user": f"{user}__username__iexact",
            "character": "character__name__icontains",
            "since": f"{time}__date__gte",
            "until": f"{time}__date__lte",
        }
        return found.filter(**{lookups[n]: v for n in lookups if (v := self.cleaned_data[n])})


class QueueFilter(ConversationFilter):
    q = forms.CharField(label=_("Search"), required=False, max_length=200)
    state = forms.ChoiceField(label=_("State"), choices=[*Report.State.choices, ("all", _("All"))])
    field_order = ("q", "state")

    def reports(self) -> QuerySet[Report]:
        found = self.narrow(Report.objects.select_related("user", "character"), "user", "created")
        if (state := self.cleaned_data.get("state")) != "all":
            found = found.filter(state=state or "")
        for word in self.cleaned_data.get("q", "").split()[:10]:
            found = found.filter(
                Q(evidence__icontains=word) | Q(note__icontains=word) | Q(rule__icontains=word)
            )
        return found.defer("character__card").order_by("pk")
