"""What a recogniser is told, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple


class Expected(NamedTuple):
    languages: Sequence[str]  # the story's first
    names: Sequence[str] = ()

    @property
    def hint(self) -> str:
        """A recogniser spells as the text before the speech does."""
        return ", ".join(self.names) + "." * bool(self.names)


class Heard(NamedTuple):
    text: str
    is_doubtful: bool = False
