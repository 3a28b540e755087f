"""Starts a conversation."""

from django.db import transaction

from accounts.models import SiteSettings, User
from characters.models import Character
from characters.persona import fit_of, fitted_persona, greeting_text, is_form, with_variables
from conversations.models import Conversation, Message
from conversations.prompting.state import first_state
from engine.markers import display_text
from llms.choice import choose

from . import tree


def open_conversation(
    user: User, character: Character, user_name: str = "", *, track: bool | None = None
) -> Conversation:
    """Its greetings are alternatives to each other, and the first is shown."""
    persona = None if user_name else user.personas.filter(is_default=True).first()
    conversation = Conversation(
        owner=user,
        character=character,
        persona=persona,
        memory=SiteSettings.load().memory,
        user_name=user_name or (persona.name if persona else user.story_name),
    )
    if track is None:
        track = bool(character.tracked) and not choose(character.model).is_small
    if track:
        conversation.tracks_state, conversation.first_state = True, first_state(conversation)
    # A card's macros and scripts can be slow, and other writers would wait for them.
    macros = with_variables(conversation.macros(), fitted_persona(fit_of(character)))
    greetings = []
    for greeting in character.greetings.all():
        text = greeting_text(greeting.text, macros, conversation.cast)
        if display_text(text) and not is_form(text):
            greetings.append((greeting, text))
    with transaction.atomic():
        conversation.save(force_insert=True)
        for number, (greeting, text) in enumerate(greetings):
            role, shown = Message.Role.ASSISTANT, number == 0
            tree.append(conversation, None, role=role, text=text, greeting=greeting, is_shown=shown)
    return conversation
