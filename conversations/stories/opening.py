"""Starts a conversation."""

from django.db import transaction

from accounts.models import SiteSettings, User
from characters.models import Character, Greeting
from characters.persona import (
    fit_of,
    fitted_persona,
    greeting_text,
    is_form,
    tracks_by_default,
    with_variables,
)
from conversations.models import Conversation, Message
from conversations.prompting.state import first_state
from engine.markers import display_text

from . import tree
from .showing import Shower


def open_conversation(
    user: User,
    character: Character,
    user_name: str = "",
    *,
    track: bool | None = None,
    greeting_id: int | None = None,
) -> Conversation:
    """Its greetings are alternatives to each other, and by default the first is shown."""
    conversation = _unsaved(user, character, user_name)
    if track is None:
        track = tracks_by_default(character)
    if track:
        conversation.tracks_state, conversation.first_state = True, first_state(conversation)
    greetings = _greetings(conversation)  # which can be slow, so other writers must not wait
    ids = [greeting.pk for greeting, _text in greetings]
    first = ids.index(greeting_id) if greeting_id in ids else 0
    with transaction.atomic():
        conversation.save(force_insert=True)
        for number, (greeting, text) in enumerate(greetings):
            role, shown = Message.Role.ASSISTANT, number == first
            tree.append(conversation, None, role=role, text=text, greeting=greeting, is_shown=shown)
    return conversation


def greetings_for(user: User, character: Character) -> list[tuple[Greeting, str]]:
    """Each with a preview of how it would open a story."""
    story = _unsaved(user, character)
    show, role = Shower(story), Message.Role.ASSISTANT
    return [(greeting, show(role, text).preview) for greeting, text in _greetings(story)]


def _unsaved(user: User, character: Character, user_name: str = "") -> Conversation:
    persona = None if user_name else user.personas.filter(is_default=True).first()
    return Conversation(
        owner=user,
        character=character,
        persona=persona,
        memory=SiteSettings.load().memory,
        user_name=user_name or (persona.name if persona else user.story_name),
    )


def _greetings(conversation: Conversation) -> list[tuple[Greeting, str]]:
    character = conversation.character
    macros = with_variables(conversation.macros(), fitted_persona(fit_of(character)))
    texts = (
        (g, greeting_text(g.text, macros, conversation.cast)) for g in character.greetings.all()
    )
    return [
        (greeting, text) for greeting, text in texts if display_text(text) and not is_form(text)
    ]
