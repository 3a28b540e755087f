"""Only its owner gets a conversation, or its audio. A refusal is a 404."""

from uuid import UUID

from django.http import Http404
from django.shortcuts import get_object_or_404

from accounts.models import User

from .models import Clip, Conversation
from .models.story import conversation_by_id


def access_conversation(user: User, pk: UUID, *, even_if_veiled: bool = False) -> Conversation:
    conversation = conversation_by_id.first(pk)
    if conversation is None or conversation.owner_id != user.pk:
        raise Http404
    if conversation.is_veiled and not even_if_veiled:
        raise Http404
    return conversation


def access_clip(user: User, key: str) -> Clip:
    return get_object_or_404(Clip, owner=user, key=key)
