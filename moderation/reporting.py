"""How a message gets into the queue: by its player, or by a word rule."""

import unicodedata
from typing import Any

import regex
from django.db.models import QuerySet

from accounts import quotas
from common.batches import in_batches
from conversations import live
from conversations.models import Message
from engine.markers.lookalikes import escaped
from engine.matching import Scan

from .models import Report, WordRule

MAX_FLAGS_AT_ONCE = 20  # for one imported chat
_DISGUISES = regex.compile(r"[\p{Cf}*]")


def file_report(message: Message, **fields: Any) -> Report:
    conversation = message.conversation
    return Report.objects.create(
        user_id=conversation.owner_id,
        character_id=conversation.character_id,
        conversation=conversation,
        message=message,
        speaker=conversation.speaker_of(message),
        evidence=escaped(message.display_text),
        **fields,
    )


def report_once(message: Message, reason: str, note: str) -> None:
    """A player's own report, unless the very same one is waiting."""
    with live.changing(message.conversation_id):
        same = message.reports.filter(rule="", reason=reason, note=note, state=Report.State.OPEN)
        if not same.filter(evidence=escaped(message.display_text)).exists():
            quotas.take("reports", message.conversation.owner_id)
            file_report(message, reason=reason, note=note)


def apply_rules(messages: QuerySet[Message]) -> None:
    enabled = WordRule.objects.filter(enabled=True).order_by("pk")
    rules = [(rule, list(map(_key, rule.words.splitlines()))) for rule in enabled]
    flagged = 0
    for message in in_batches(messages.defer("source")):
        versions = [message.display_text]
        if message.is_edited:  # perhaps before this task got to it
            versions += [edit.display_text for edit in message.edits.reverse()[:1]]
        for text in versions:
            scan = Scan(_plain(text))
            for rule, keys in rules:
                is_broken = any(scan.has(key, whole_words=rule.whole_words) for key in keys)
                if (
                    is_broken
                    and not message.reports.filter(rule=rule.name, evidence=escaped(text)).exists()
                ):
                    message.text = text
                    file_report(message, rule=rule.name)
                    flagged += 1
        if flagged >= MAX_FLAGS_AT_ONCE:
            return


def _key(line: str) -> str:
    return line.strip() if line.strip().startswith("/") else _plain(line).strip()


def _plain(text: str) -> str:
    """Full-width letters, emphasis and invisible characters do not hide a word."""
    return _DISGUISES.sub("", unicodedata.normalize("NFKC", text))
