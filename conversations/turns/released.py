"""Released names that Roleplay itself no longer uses. Each of the first three claims and plans."""

from uuid import UUID

from conversations.models import Conversation

from .claiming import StillPlanning, check_idle, claim_alternative, claim_continuation, claim_line
from .ending import recover
from .planning import plan_turn
from .progress import Texts, record_progress
from .records import Plan


def send_line(
    conversation_id: UUID, client_id: str, text: str, instead_of: int | None = None
) -> Plan | None:
    try:
        claim = claim_line(conversation_id, client_id, text, instead_of)
    except StillPlanning:
        return None
    return plan_turn(claim) if claim else None


def regenerate(conversation_id: UUID, message_id: int | None = None) -> Plan:
    return plan_turn(claim_alternative(conversation_id, message_id))


def continue_reply(conversation_id: UUID) -> Plan:
    return plan_turn(claim_continuation(conversation_id))


def require_idle(conversation: Conversation) -> None:
    if check_idle(conversation):
        recover(conversation.pk)
        conversation.refresh_from_db(fields=["revision"])


def save_progress(texts: Texts) -> set[int]:
    return record_progress(texts).to_stop
