"""Starts a conversation."""

from django.db import transaction

from accounts.models import User
from characters.models import Character
from characters.persona import fit_of, fitted_persona, is_form, with_variables
from conversations.models import Conversation, Message
from engine.markers import annotated, display_text, filter_reply

from . import tree


@transaction.atomic
def open_conversation(user: User, character: Character, user_name: str = "") -> Conversation:
    """Its greetings are alternatives to each other, and the first is shown."""
    persona = None if user_name else user.personas.filter(is_default=True).first()
    conversation = Conversation.objects.create(
        owner=user,
        character=character,
        persona=persona,
        user_name=user_name or (persona.name if persona else user.story_name),
    )
    macros = with_variables(conversation.macros(), fitted_persona(fit_of(character)))
    cast = conversation.cast
    shown = True
    for greeting in character.greetings.all():
        text = annotated(filter_reply(macros.expand_card(greeting.text), cast))
        if display_text(text) and not is_form(text):
            role = Message.Role.ASSISTANT
            tree.append(conversation, None, role=role, text=text, greeting=greeting, is_shown=shown)
            shown = False
    return conversation
