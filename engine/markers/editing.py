"""A player edits what they see, and the cues that they do not see keep their places."""

import re
from bisect import bisect_right
from difflib import SequenceMatcher
from itertools import accumulate

from .events import Cue, Text
from .stored import annotated, display_text, read_stored

MAX_SENTENCES = 500  # that are compared; any after those count as one

_SENTENCE_START = re.compile(r"(?<=[.!?…。！？\n])(?![.!?…。！？])[\"'”’」』*_)）]*\s*")

Placed = tuple[int, Cue]  # how many characters of the shown text come before it


def placed_cues(stored: str) -> list[Placed]:
    events = list(read_stored(stored))
    whole = "".join(event.text for event in events if isinstance(event, Text))
    offset, length, found = len(whole.lstrip()) - len(whole), len(whole.strip()), []
    for event in events:
        if isinstance(event, Text):
            offset += len(event.text)
        else:
            found.append((min(max(0, offset), length), event))
    return found


def with_cues(text: str, cues: list[Placed]) -> str:
    events: list[Text | Cue] = []
    start = 0
    for offset, cue in sorted(cues, key=lambda placed: placed[0]):
        events += [Text(text[start:offset]), cue]
        start = offset
    return annotated([*events, Text(text[start:])])


def with_cues_kept(stored: str, edited: str) -> str:
    """Each cue stays with its sentence, or goes before the one that took that sentence's place."""
    shown = display_text(stored)
    if edited == shown:
        return stored
    old, new = _sentences(shown), _sentences(edited)
    old_starts, new_starts = ([0, *accumulate(map(len, each))] for each in (old, new))
    blocks = SequenceMatcher(None, [*map(str.strip, old)], [*map(str.strip, new)]).get_opcodes()

    def moved(offset: int) -> int:
        offset = len(shown) - len(shown[offset:].lstrip())  # it belongs to what follows it
        index = bisect_right(old_starts, offset) - 1
        for kind, first, end, new_first, new_end in blocks:
            if first <= index < end:
                place = min(new_first + index - first, max(new_first, new_end - 1))
                within = offset - old_starts[index] if kind == "equal" else 0
                return new_starts[place] + within
        return len(edited)

    return with_cues(edited, [(moved(offset), cue) for offset, cue in placed_cues(stored)])


def _sentences(text: str) -> list[str]:
    starts = [0, *(found.end() for found in _SENTENCE_START.finditer(text))][:MAX_SENTENCES]
    pieces = (text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    return list(filter(None, pieces))
