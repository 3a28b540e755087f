"""Which lore entries a stretch of the story calls up."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from engine.matching import (  # noqa: F401 (they were released under this module's name)
    ALL_REGEX_SECONDS,
    MAX_KEY_LENGTH,
    MAX_REPEATS,
    REGEX_SECONDS,
    Scan,
    is_valid_key,
)

from .tokens import estimate_tokens

logger = logging.getLogger(__name__)

MAX_RECURSION = 5


class Logic(StrEnum):
    """What the secondary keys must do, once a main key has matched."""

    ANY = "any"
    ALL = "all"
    NONE = "none"
    NOT_ALL = "not_all"


@dataclass(frozen=True)
class Lore:
    id: int
    content: str
    keys: tuple[str, ...]
    secondary_keys: tuple[str, ...] = ()
    logic: Logic = Logic.ANY
    case_sensitive: bool = False
    whole_words: bool = True
    order: int = 100  # lower comes first
    priority: int = 100  # lower is dropped first
    triggers_others: bool = True
    triggered_by_others: bool = True


def fire(
    entries: Iterable[Lore],
    text: str,
    *,
    budget: int,
    recursive: bool = False,
    scannable: Callable[[str], str] = str,
) -> list[Lore]:
    """The entries that `text` calls up, within a budget of tokens, in their order."""
    waiting = list(entries)
    fired: list[Lore] = []
    for _ in range(MAX_RECURSION if recursive else 1):
        scan = Scan(text)
        matched = [entry for entry in waiting if _is_called(entry, scan)]
        if scan.given_up:
            logger.warning("%s patterns among lore keys were too slow to try", scan.given_up)
        admitted = within_budget(matched, budget)
        budget -= sum(estimate_tokens(entry.content) for entry in admitted)
        fired += admitted
        sources = [scannable(entry.content) for entry in admitted if entry.triggers_others]
        if not sources:
            break
        seen = {entry.id for entry in matched}
        waiting = [e for e in waiting if e.triggered_by_others and e.id not in seen]
        text = "\n".join([text, *sources])
    return sorted(fired, key=lambda entry: (entry.order, entry.id))


def within_budget(entries: Sequence[Lore], budget: int) -> list[Lore]:
    admitted = []
    for entry in sorted(entries, key=lambda entry: (-entry.priority, -entry.order, entry.id)):
        if (tokens := estimate_tokens(entry.content)) <= budget:
            budget -= tokens
            admitted.append(entry)
    return sorted(admitted, key=lambda entry: (entry.order, entry.id))


def _is_called(entry: Lore, scan: Scan) -> bool:
    def has(key: str) -> bool:
        return scan.has(key, case_sensitive=entry.case_sensitive, whole_words=entry.whole_words)

    if not any(map(has, entry.keys)):
        return False
    found = list(map(has, entry.secondary_keys))
    outcomes = {
        Logic.ANY: any(found),
        Logic.ALL: all(found),
        Logic.NONE: not any(found),
        Logic.NOT_ALL: not all(found),
    }
    return not found or outcomes[entry.logic]
