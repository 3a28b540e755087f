"""Decides when a player has begun to speak, and when they have finished. It does no I/O."""

import re
from collections import deque
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

from .heard import Heard

FRAME_BYTES, FRAME_SECONDS = 1024, 0.032  # 16-bit samples, at 16 kHz
SPEECH, QUIET = 0.5, 0.35  # the detector's chances; between them, a frame is as the last was
# The detector misses the soft edges of words, which makes a pause seem longer than it is. So sound
# counts too, if it is this much over the room's and this share of the speaker's loudest.
OVER_THE_ROOM, OF_THE_LOUDEST = 1.25, 0.02
# These count frames.
LEAD_IN = 16
TO_BEGIN, TO_BE_WORDS, TO_GO_ON = 3, 5, 40
BY_SOUND_ALONE = 16
LONGEST = int(58 / FRAME_SECONDS)
# And these, frames of quiet.
TO_GUESS = 3
AFTER_A_QUESTION, AFTER_A_STATEMENT, AFTER_A_DANGLING_WORD = 3, 17, 44
AFTER_A_FEW_WORDS, LEAD_IN_WORDS = 24, 4  # "Do you remember?" often only leads in
WITHOUT_WORDS = 22

_WORD = re.compile(r"[\u2e80-\ud7ff]|[^\s\u2e80-\ud7ff?？]+")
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
    if len(_WORD.findall(words)) <= LEAD_IN_WORDS:
        return AFTER_A_FEW_WORDS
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
    """It is more than a cough, a murmur, or an echo of a voice that has since been paused."""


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
    sounds: list[Sound]
    room: float
    loudest: float = 0
    spoken: int = TO_BEGIN  # frames, by the detector
    since_spoken: int = 0
    extent: int = 0  # frames, up to the last that was not quiet
    asked_at: int | None = None  # its extent then, while an answer is awaited
    heard: Heard | None = None  # of its whole extent
    is_closed: bool = False

    @property
    def quiet(self) -> int:
        return len(self.sounds) - self.extent

    def add(self, sound: Sound) -> None:
        self.sounds.append(sound)
        self.loudest = max(self.loudest, sound.level)
        is_speech = sound.chance >= (SPEECH if self.since_spoken else QUIET)
        self.spoken += is_speech
        self.since_spoken = 0 if is_speech else self.since_spoken + 1
        is_loud = sound.level > max(self.room * OVER_THE_ROOM, self.loudest * OF_THE_LOUDEST)
        if is_speech or (is_loud and self.since_spoken <= BY_SOUND_ALONE):
            self.extent, self.heard = len(self.sounds), None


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
        if utterance.asked_at == utterance.extent:
            utterance.heard = heard
        utterance.asked_at = None
        return [Guessed(heard.text), *self._decide(utterance), *self.take([])]

    def _between(self, sound: Sound) -> list[Event]:
        self._before.append(sound)
        last = list(self._before)[-TO_BEGIN:]
        is_speech = sum(each.chance >= SPEECH for each in last) == TO_BEGIN
        if not is_speech or max(each.level for each in last) < self.echo:
            return []
        room = median_low(each.level for each in self._before)
        self._utterance = _Utterance(list(self._before), room, extent=len(self._before))
        self._before.clear()
        return [Began()]

    def _within(self, utterance: _Utterance, sound: Sound) -> list[Event]:
        before = utterance.spoken
        utterance.add(sound)
        return [*[GoesOn()] * (before < TO_GO_ON == utterance.spoken), *self._decide(utterance)]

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
        utterance.asked_at = utterance.extent
        return [Paused(b"".join(sound.pcm for sound in utterance.sounds))]

    def _end(self, utterance: _Utterance, heard: Heard) -> list[Event]:
        self._utterance = None
        self._before += utterance.sounds[utterance.extent :]
        return [Ended(heard, utterance.loudest)]
