"""API keys: encrypted at rest, and never shown again."""

from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from common import encryption
from common.merging import MergingForm


class HoldsKey(models.Model):
    encrypted_key = models.TextField(blank=True, editable=False)

    class Meta:
        abstract = True

    @property
    def api_key(self) -> str:
        return encryption.decrypt(self.encrypted_key)

    @api_key.setter
    def api_key(self, key: str) -> None:
        self.encrypted_key = encryption.encrypt(key)


def key_field(*, required: bool = False) -> forms.CharField:
    return forms.CharField(
        label=_("API key"),
        required=required,
        max_length=2000,
        validators=[RegexValidator(r"\A[!-~]+\Z", _("A key has no spaces or accents."))],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Stored encrypted and never shown again."),
    )


class KeyForm(MergingForm, forms.ModelForm[Any]):
    """Takes a key, and never shows one. For models with a `base_url`."""

    # Changing any of these would send the saved key somewhere else, where it could be read.
    destination_fields: tuple[str, ...] = ("base_url",)

    new_key = key_field()
    forget_key = forms.BooleanField(label=_("Remove the saved key"), required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.api_key:
            self.fields["new_key"].help_text = _("A key is saved. Leave this empty to keep it.")
        elif self.instance.encrypted_key:
            self.fields["new_key"].help_text = _("The site's secret has changed. Enter it again.")

    def clean(self) -> dict[str, Any] | None:
        data = self.cleaned_data
        if data.get("new_key") or data.get("forget_key"):
            self.instance.api_key = data.get("new_key", "")
        elif self.instance.api_key and set(self.destination_fields) & set(self.changed_data):
            self.add_error("new_key", _("The address has changed, so enter the key again."))
        return super().clean()
