"""Decides when a player has begun to speak, and when they have finished. It does no I/O."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from .heard import Heard

FRAME_BYTES, FRAME_SECONDS = 1024, 0.032  # 16-bit samples, at 16 kHz
SPEECH, QUIET = 0.5, 0.35  # the detector's chances; between them, a frame is as the last was
# These count frames.
LEAD_IN = 16
TO_BEGIN, TO_BE_WORDS, TO_GO_ON = 3, 5, 12
LONGEST = int(58 / FRAME_SECONDS)
# And these, frames of quiet.
TO_GUESS = 4
AFTER_A_QUESTION, AFTER_A_STATEMENT, WITHOUT_WORDS, AFTER_A_DANGLING_WORD = 4, 17, 22, 44

_QUESTION = re.compile(r"([?？]|[吗嗎呢]。?)$")
_DANGLING = re.compile(
    r"(\b(and|but|or|because|if|the|an?|my|your|our|their|u[hm]+|erm?)"
    r"|然后|但是|可是|因为|所以|而且|如果|那个|[嗯呃])\W*$"
    r"|([,，、:;—…-]|\.\.|[a-z]|\b(to|of|with|from)\.)$",
    re.IGNORECASE,
)


def quiet_needed(words: str) -> int:
    if not words:
        return WITHOUT_WORDS
    if _DANGLING.search(words[-20:]):
        return AFTER_A_DANGLING_WORD
    return AFTER_A_QUESTION if _QUESTION.search(words) else AFTER_A_STATEMENT


class Sound(NamedTuple):
    pcm: bytes
    chance: float  # that it is speech
    level: float


@dataclass(frozen=True)
class Began:
    pass


@dataclass(frozen=True)
class GoesOn:
    """It is more than a cough, or an echo of a voice that has since been paused."""


@dataclass(frozen=True)
class Paused:
    """Have this transcribed, and call `transcribed`."""

    pcm: bytes


@dataclass(frozen=True)
class Guessed:
    words: str


@dataclass(frozen=True)
class Ended:
    heard: Heard
    level: float


Event = Began | GoesOn | Paused | Guessed | Ended


@dataclass
class _Utterance:
    sounds: list[Sound] = field(default_factory=list)
    spoken: int = TO_BEGIN
    quiet: int = 0
    asked_at: int | None = None  # how much had been spoken, while an answer is awaited
    heard: Heard | None = None  # of all that has been spoken
    is_closed: bool = False


class TurnTaker:
    def __init__(self, *, may_guess: bool = True) -> None:
        self.echo = 0.0  # while the character is heard, a beginning must be louder than this
        self._may_guess = may_guess
        self._before: deque[Sound] = deque(maxlen=LEAD_IN)
        self._waiting: deque[Sound] = deque()
        self._utterance: _Utterance | None = None

    def take(self, sounds: list[Sound]) -> list[Event]:
        self._waiting += sounds
        events: list[Event] = []
        while self._waiting and not (self._utterance and self._utterance.is_closed):
            sound, utterance = self._waiting.popleft(), self._utterance
            events += self._within(utterance, sound) if utterance else self._between(sound)
        return events

    def transcribed(self, heard: Heard) -> list[Event]:
        utterance = self._utterance
        assert utterance
        if utterance.asked_at == utterance.spoken:
            utterance.heard = heard
        utterance.asked_at = None
        return [Guessed(heard.text), *self._decide(utterance), *self.take([])]

    def _between(self, sound: Sound) -> list[Event]:
        self._before.append(sound)
        last = list(self._before)[-TO_BEGIN:]
        is_speech = sum(each.chance >= SPEECH for each in last) == TO_BEGIN
        if not is_speech or max(each.level for each in last) < self.echo:
            return []
        self._utterance = _Utterance(list(self._before))
        self._before.clear()
        return [Began()]

    def _within(self, utterance: _Utterance, sound: Sound) -> list[Event]:
        utterance.sounds.append(sound)
        if sound.chance < (SPEECH if utterance.quiet else QUIET):
            utterance.quiet += 1
            return self._decide(utterance)
        utterance.spoken, utterance.quiet, utterance.heard = utterance.spoken + 1, 0, None
        return [*[GoesOn()] * (utterance.spoken == TO_GO_ON), *self._decide(utterance)]

    def _decide(self, utterance: _Utterance) -> list[Event]:
        has_waited = utterance.quiet >= WITHOUT_WORDS
        utterance.is_closed = len(utterance.sounds) >= LONGEST or (
            has_waited and not self._may_guess
        )
        if utterance.spoken < TO_BE_WORDS:
            return self._end(utterance, Heard("")) if has_waited else []
        if (heard := utterance.heard) is not None:
            is_over = utterance.is_closed or utterance.quiet >= quiet_needed(heard.text)
            return self._end(utterance, heard) if is_over else []
        is_time = utterance.is_closed or (self._may_guess and utterance.quiet >= TO_GUESS)
        if not is_time or utterance.asked_at is not None:
            return []
        utterance.asked_at = utterance.spoken
        return [Paused(b"".join(sound.pcm for sound in utterance.sounds))]

    def _end(self, utterance: _Utterance, heard: Heard) -> list[Event]:
        self._utterance = None
        self._before += utterance.sounds[len(utterance.sounds) - utterance.quiet :]
        return [Ended(heard, max(sound.level for sound in utterance.sounds))]
