"""What a player has typed, as it is stored: its macros expanded, and its dice rolled."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from django.utils import timezone
from django.utils.crypto import salted_hmac

from common.refusal import Refusal
from conversations.models import Conversation, Message
from engine.dice import DiceError, Roll, Throw, read_check, read_roll, read_throw
from engine.markers import CHECK, ROLL, without_cues
from engine.markers.speakers import callings, whole_name_pattern
from engine.markers.stored import said_in
from engine.state.messages import Unwritten

from .checks import checked
from .state import state_before

MAX_ROLLS = 20  # that are shown in one line

_COMMAND = re.compile(r"(?im)^[/／]r(?:oll)?(?![a-z])[ \t]*(.*)$")
_LIKE_A_ROLL = re.compile(rf"(?i)[{{｛][{{｛\s]*({ROLL.name}\W[^{{}}]*?)(?:[}}｝]+|$)")


class Line(NamedTuple):
    text: str
    updates: str = ""


def check_in(message: Message | None, player: str = "", others: Sequence[str] = ()) -> Throw | None:
    """The roll that a reply asks for. At a table, of one player: theirs, or else anyone's."""
    asked = said_in(message.text, CHECK) if message and message.is_reply else []
    if not others:
        return read_check(asked[-1]) if asked else None
    checks = {_asked_of(each, others): each for each in filter(None, map(read_check, asked))}
    return checks.get(player) or checks.get("")


def _asked_of(check: Throw, players: Sequence[str]) -> str:
    called = callings(tuple(players)).items()
    patterns = ((name, f"(?i){whole_name_pattern(each)}") for each, name in called)
    return next((name for name, pattern in patterns if re.search(pattern, check.purpose)), "")


def rolls_in(text: str) -> list[Roll]:
    return [*filter(None, map(read_roll, said_in(text, ROLL)))] if ROLL.name in text else []


def as_stored(story: Conversation, typed: str, client_id: str, player: str = "") -> Line:
    """For a line that comes next on the path. `player` is whose it is, at a table."""
    text, rolls, updates = checked(without_cues(typed)), list[Roll](), ""
    if "{{" in text or "<" in text:
        macros = story.macros(_secret(story, client_id), timezone.now())
        macros = replace(macros, user=player or macros.user).reading(state_before(story))
        expanded, rolls = macros.expand_line(text)
        updates = Unwritten(macros.updates).dumps()
        text = without_cues(expanded).strip() or "…" * bool(updates)

    def rolled(command: re.Match[str]) -> str:
        roll, words = _commanded(story, command[1], f"{client_id} {command.start()}", player)
        rolls.append(roll)
        return words

    # A roll's line, sent again.
    if text.startswith("🎲 ") and check_in(story.last_visible(), player, story.players):
        text = f"/roll {text[2:]}"
    text = checked(without_rolls(_COMMAND.sub(rolled, text, count=MAX_ROLLS)))
    text += "".join(ROLL.spell(str(roll)) for roll in rolls[:MAX_ROLLS])
    return Line(checked(text, len(text)), updates)


def without_rolls(typed: str) -> str:
    """Nor anything that a model might take for one."""
    return without_cues(_LIKE_A_ROLL.sub(r"\1", typed))


def _commanded(story: Conversation, written: str, seed: str, player: str) -> tuple[Roll, str]:
    """With the words that stand for it. With no dice of its own, it answers a check."""
    check = check_in(asking := story.last_visible(), player, story.players)
    try:
        throw = read_throw(written, usual=check.dice if check else "1d20")
    except DiceError as error:
        raise Refusal(str(error)) from None
    words = throw.purpose
    if asking and check and throw.terms[0].sides == check.terms[0].sides:
        # By the line that led to it, so that going back or regenerating changes nothing.
        has_edge = (throw.terms[0].dice, throw.terms[0].kept, check.terms[0].dice) == (2, 1, 1)
        terms = ((throw if has_edge else check).terms[0], *check.terms[1:])
        throw, seed = replace(check, terms=terms), f"check {asking.parent_id or asking.pk}{player}"
    roll = throw.rolled(random.Random(_secret(story, seed)).randrange)
    return roll, f"🎲 {words or throw.purpose or throw.dice}"


def _secret(story: Conversation, seed: str) -> str:
    """A page chooses its line's id, so it must not be able to tell what that will roll."""
    return salted_hmac("dice", f"{story.pk} {seed}", algorithm="sha256").hexdigest()
