from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from characters.fields import StoryFormField
from characters.models import Lorebook
from characters.namesakes import numbering_namesakes
from characters.widgets import TextBox
from common.merging import SEEN, MergingForm

from .models import Conversation
from .models.memory import MAX_SUMMARY


class StoryForm(MergingForm, forms.ModelForm[Conversation]):
    class Meta:
        model = Conversation
        fields = ("title", "persona", "note", "offers_bubbles", "lorebooks")
        widgets = {"note": TextBox({"rows": 3}), "lorebooks": forms.CheckboxSelectMultiple}  # noqa: RUF012

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        persona: Any = self.fields["persona"]
        persona.queryset = self.instance.owner.personas.all()
        persona.label_from_instance = numbering_namesakes(persona.queryset)
        persona.empty_label = _("Yourself")
        books: Any = self.fields["lorebooks"]
        own = self.instance.owner.lorebooks.filter(home=None)
        books.queryset = Lorebook.objects.filter(
            Q(pk__in=own) | Q(pk__in=self.instance.lorebooks.all())
        )
        if not books.queryset.exists() or (self.is_bound and SEEN not in self.data):
            del self.fields["lorebooks"]


class MemoryForm(MergingForm, forms.ModelForm[Conversation]):
    merged_by_line = ("facts",)

    summary = StoryFormField(
        label=_("The story so far"),
        required=False,
        max_length=MAX_SUMMARY,
        widget=TextBox({"rows": 9}),
        help_text=_("It stands in for the oldest messages. Correct it if it is wrong."),
    )

    class Meta:
        model = Conversation
        fields = ("facts",)
        widgets = {"facts": TextBox({"rows": 4})}  # noqa: RUF012

    def __init__(self, *args: Any, summary: str | None, **kwargs: Any) -> None:
        """`summary` is None before the first cut, when there is nothing to correct."""
        super().__init__(*args, **kwargs)
        self.initial["summary"] = summary
        if summary is None:
            del self.fields["summary"]
        else:
            # Compared with what the player saw, in case a cut came while the form was open.
            self.fields["shown"] = forms.CharField(
                initial=summary, required=False, widget=forms.HiddenInput
            )

    @property
    def correction(self) -> str | None:
        data = self.cleaned_data
        is_rewritten = data.get("summary") != data.get("shown", "").replace("\r\n", "\n")
        return data["summary"] if is_rewritten and "summary" in self.changed_data else None


class EditForm(MergingForm):
    text = forms.CharField(
        label=_("Text"), widget=TextBox({"rows": 9, "dir": "auto", "autofocus": True})
    )
