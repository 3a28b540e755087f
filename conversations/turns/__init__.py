"""A turn is claimed, planned, run and ended. See docs/architecture.md."""

from conversations.stories.signals import imported, written

from .claiming import (
    StillPlanning,
    claim_alternative,
    claim_continuation,
    claim_line,
    claim_sequel,
    make_idle,
    within_limits,
)
from .ending import finish, flag_interrupted, recover
from .planning import ask_again, cut_after_overflow, plan_turn
from .progress import STALE_AFTER, is_stale, request_stop
from .records import Claim, Plan, Result
from .released import continue_reply, regenerate, require_idle, save_progress, send_line

__all__ = [
    "STALE_AFTER",
    "Claim",
    "Plan",
    "Result",
    "StillPlanning",
    "ask_again",
    "claim_alternative",
    "claim_continuation",
    "claim_line",
    "claim_sequel",
    "continue_reply",
    "cut_after_overflow",
    "finish",
    "flag_interrupted",
    "imported",
    "is_stale",
    "make_idle",
    "plan_turn",
    "recover",
    "regenerate",
    "request_stop",
    "require_idle",
    "save_progress",
    "send_line",
    "within_limits",
    "written",
]
