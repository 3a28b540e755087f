"""What sign-up asks besides allauth's own fields. allauth imports it early, so it stands alone."""

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from .models import MAX_NAME, User


class StoryNameForm(forms.Form):
    field_order = ("display_name", "username")

    display_name = forms.CharField(
        label=_("What should characters call you?"),
        max_length=MAX_NAME,
        required=False,
        widget=forms.TextInput({"autocomplete": "nickname", "dir": "auto", "autofocus": True}),
        help_text=_("Any name you like. You can change it later."),
    )

    def signup(self, request: HttpRequest, user: User) -> None:
        user.display_name = self.cleaned_data["display_name"]
        user.save(update_fields=["display_name"])
