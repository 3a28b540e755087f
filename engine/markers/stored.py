"""A stored message is text with canonical cues in place. These are its projections."""

import re
from collections.abc import Iterable, Iterator

from .events import Cue, Event, Text
from .lookalikes import unescaped
from .registry import CUES, MARKERS, STATE

MAX_NESTING = 4
_NAMES = "|".join(marker.name for marker in (*CUES, STATE))
_CUE = re.compile(rf"\{{\{{({_NAMES}): ((?<={STATE.name}: )[^{{}}\n]+|\w+)\}}\}}")


def annotated(events: Iterable[Event]) -> str:
    """What is stored and replayed to the model. Suggestions are left out."""
    return "".join(
        event.text if isinstance(event, Text) else MARKERS[event.marker].spell(event.name)
        for event in events
        if isinstance(event, Text | Cue)
    )


def read_stored(stored: str) -> Iterator[Text | Cue]:
    position = 0
    for match in _CUE.finditer(stored):
        if match.start() > position:
            yield Text(stored[position : match.start()])
        yield Cue(match[1], match[2])
        position = match.end()
    if position < len(stored):
        yield Text(stored[position:])


def display_text(stored: str) -> str:
    return unescaped(_CUE.sub("", stored).strip())


def without_cues(line: str) -> str:
    """A player's line as it is stored. In a cue, words would reach the model and no one else."""
    for _ in range(MAX_NESTING):
        line = display_text(line)
    return _CUE.sub(lambda cue: cue[0].strip("{}"), line)


def cues_in(stored: str) -> list[Cue]:
    return [Cue(*found) for found in _CUE.findall(stored)]


def state_in(stored: str) -> str:
    """What a message's STATE markers say, for those who may read all of it."""
    return " | ".join(cue.name for cue in cues_in(stored) if cue.marker == STATE.name)
