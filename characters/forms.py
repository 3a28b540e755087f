from typing import Any, ClassVar

from django import forms
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from common.merging import SEEN, MergingForm

from .fields import StoryFormField
from .models import Character, Picture, PlayerPersona
from .models.character import MAX_TEXT
from .pictures import uploaded_picture
from .slugs import free_slug
from .widgets import TextBox

_IMAGE_INPUT = forms.FileInput({"accept": "image/*"})


class CharacterForm(MergingForm, forms.ModelForm[Character]):
    scripts_in_use = forms.MultipleChoiceField(
        label=_("Regex scripts in use"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("They came with the card, and change what is shown or what is sent."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        scripts = dict(enumerate(self.instance.scripts))
        field: Any = self.fields["scripts_in_use"]
        field.choices = [(str(place), script.name) for place, script in scripts.items()]
        self.initial["scripts_in_use"] = [str(n) for n in scripts if scripts[n].enabled]
        if not scripts or (self.is_bound and SEEN not in self.data):
            field.disabled, field.widget = True, forms.MultipleHiddenInput()

    def clean_scripts_in_use(self) -> list[str]:
        in_use: list[str] = self.cleaned_data["scripts_in_use"]
        for place in set(in_use) ^ set(self.initial["scripts_in_use"]):
            self.instance.regex_scripts[int(place)]["disabled"] = place not in in_use
        return in_use


class PrivateCharacterForm(CharacterForm):
    greeting = StoryFormField(
        label=_("Greeting"),
        required=False,
        max_length=MAX_TEXT,
        widget=TextBox({"rows": 4}),
    )
    portrait = forms.FileField(label=_("Portrait"), required=False, widget=_IMAGE_INPUT)

    field_order = (
        "name",
        "nickname",
        "tagline",
        "description",
        "personality",
        "scenario",
        "greeting",
    )

    class Meta:
        model = Character
        fields = (
            *("name", "nickname", "tagline", "description", "personality", "scenario"),
            *("tracked", "language", "is_mature"),
        )
        widgets: ClassVar = {
            "description": TextBox({"rows": 6}),
            "personality": TextBox({"rows": 2}),
            "scenario": TextBox({"rows": 2}),
            "tracked": TextBox({"rows": 3}),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.is_bound and SEEN not in self.data:  # a script that knows nothing of these
            for name in {"nickname", "is_mature", "tracked"} - set(self.data):
                del self.fields[name]
        self._greeting = self.instance.greetings.first() if self.instance.pk else None
        self.initial["greeting"] = self._greeting.text if self._greeting else ""

    def clean_portrait(self) -> Picture | None:
        return uploaded_picture(self.cleaned_data["portrait"])

    @transaction.atomic
    def save(self, commit: bool = True) -> Character:
        self.instance.slug = self.instance.slug or free_slug(self.instance.name, is_private=True)
        character = super().save()
        first = character.greetings.filter(pk=self._greeting.pk if self._greeting else 0)
        if not (text := self.cleaned_data["greeting"]):
            first.delete()
        elif not first.update(text=text):
            character.greetings.create(text=text)
        if picture := self.cleaned_data["portrait"]:
            character.pictures.filter(name="neutral").delete()
            picture.character, picture.name = character, "neutral"
            picture.save()
        return character


class PersonaForm(MergingForm, forms.ModelForm[PlayerPersona]):
    picture = forms.FileField(label=_("Picture"), required=False, widget=_IMAGE_INPUT)

    class Meta:
        model = PlayerPersona
        fields = ("name", "description", "pronouns", "picture", "is_default")
        widgets: ClassVar = {"description": TextBox({"rows": 4})}
        help_texts: ClassVar = {"name": _("A new name is used from then on. What was said stays.")}

    def clean(self) -> dict[str, Any]:
        alike = {name: self.cleaned_data.get(name) for name in ("name", "description")}
        if self.instance.pk is None and self.instance.owner.personas.filter(**alike).exists():
            self.add_error("name", _("You have this very persona already."))
        return self.cleaned_data

    def clean_picture(self) -> Picture | None:
        return uploaded_picture(self.cleaned_data["picture"])

    @transaction.atomic
    def save(self, commit: bool = True) -> PlayerPersona:
        persona = self.instance
        if persona.is_default:
            persona.owner.personas.update(is_default=False)
        if picture := self.cleaned_data["picture"]:
            persona.image = picture.image.file
        return super().save()
