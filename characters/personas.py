"""Stores SillyTavern's personas, from its settings or from their own backup."""

from collections.abc import Callable

from django.utils.translation import gettext as _

from accounts.models import MAX_NAME, User
from common.database import queued
from engine.files.documents import Warnings
from engine.files.fields import Fields
from engine.images import ImageError

from .models import Picture, PlayerPersona
from .models.player import MAX_DESCRIPTION
from .pictures import set_image

MAX_PERSONAS = 200


def import_personas(
    listed: Fields, user: User, warnings: Warnings, avatar: Callable[[str], bytes] = lambda _: b""
) -> tuple[int, int]:
    """How many were new, and how many had a name that was here already."""
    had, added, already = set(user.personas.values_list("name", flat=True)), 0, 0
    names, descriptions = listed.within("personas"), listed.within("persona_descriptions")
    for key in names.data:
        name, about = " ".join(names.text(key).split())[:MAX_NAME], descriptions.within(key)
        if not name or name in had:
            already += bool(name)
            continue
        if user.personas.count() >= MAX_PERSONAS:
            warnings.add(_("You can have %s personas at most.") % MAX_PERSONAS)
            break
        if len(description := about.text("description")) > MAX_DESCRIPTION:
            warnings.add(_("The {} was shortened to {} characters.").format(name, MAX_DESCRIPTION))
        if about.text("lorebook"):
            warnings.add(_("A persona's lorebook is not attached to it. Choose it in a story."))
        is_default = key == listed.text("default_persona")
        persona = PlayerPersona(
            owner=user,
            name=name,
            origin=key[:255],
            description=description[:MAX_DESCRIPTION],
            is_default=is_default and not user.personas.filter(is_default=True).exists(),
        )
        if data := avatar(key):
            try:
                set_image(picture := Picture(), data)
                persona.image = picture.image.file
            except ImageError as error:
                warnings.add(_("The picture {} was left out. {}").format(key[:60], error))
        queued(persona.save)
        added += 1
        if persona.is_default and name != user.story_name:
            warnings.add(_("You now play %s in new stories. Who you play can change that.") % name)
    return added, already
