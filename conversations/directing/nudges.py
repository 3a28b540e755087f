"""A player's wish for one reply. It is never stored."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from common.refusal import Refusal
from conversations.stories.checks import checked
from engine.markers import without_cues
from engine.prompt import directions

MAX_WORDS = 300  # characters


@dataclass(frozen=True)
class Nudge:
    kind: str = ""  # one of `directions.NUDGES`
    words: str = ""

    @classmethod
    def checked(cls, kind: str, words: str) -> "Nudge":
        if len(words) > MAX_WORDS:
            raise Refusal(_("A direction can be %s characters long at most.") % MAX_WORDS)
        return cls(kind, checked(without_cues(words), MAX_WORDS) if words.strip() else "")

    @property
    def wants_room(self) -> bool:
        return self.kind == "longer"

    def wishes(self, length: str) -> tuple[str, ...]:
        """With the story's length, unless this overrules it."""
        usual = "" if self.kind in ("shorter", "longer") else directions.LENGTHS.get(length, "")
        return usual, directions.NUDGES.get(self.kind, ""), self.words
