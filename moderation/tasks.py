from typing import Any

from celery import shared_task
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver

from common.prepared import prepared
from common.queueing import enqueue
from conversations.models import Conversation, Message
from conversations.stories import signals

from .models import WordRule
from .reporting import apply_rules


@shared_task
def check_words(lookup: dict[str, Any]) -> None:
    apply_rules(Message.objects.filter(**lookup))


@receiver(signals.written)
def _message_written(message: Message, **kwargs: Any) -> None:
    _check_later({"pk": message.pk})


@receiver(signals.imported)
def _chat_imported(conversation: Conversation, **kwargs: Any) -> None:
    _check_later({"conversation": str(conversation.pk)})


def _check_later(lookup: dict[str, Any]) -> None:
    if _any_rule():
        transaction.on_commit(lambda: enqueue(check_words, lookup, priority=9))


@prepared
def _any_rule() -> QuerySet[WordRule, tuple[int]]:
    return WordRule.objects.filter(enabled=True).values_list("pk")[:1]
