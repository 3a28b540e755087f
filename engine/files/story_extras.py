"""What a story has here that SillyTavern's chats have no field for. See docs/characters.md."""

import re
from dataclasses import asdict, dataclass

from engine.markers import Cue
from engine.markers.editing import Placed
from engine.markers.registry import CUES, MAX_CUE_NAME

from .card import NAMESPACE
from .documents import Json
from .fields import Fields

CUES_KEY = f"{NAMESPACE}_cues"  # on a message, or in a swipe's details
MAX_CUES = 1000  # in one message

_CUE = re.compile(rf"(\d{{1,6}}) ({'|'.join(cue.name for cue in CUES)}) (\w{{1,{MAX_CUE_NAME}}})")


@dataclass(frozen=True)
class StoryExtras:
    """Under `chat_metadata.roleplay`. Its counts are of the file's messages, from the first."""

    title: str = ""
    facts: str = ""
    persona: str = ""
    offers_bubbles: bool = True
    summary: str = ""
    summary_is_corrected: bool = False
    summarised: int = 0  # how many the summary stands for
    unread: int = 0  # of those, how many it passed over
    cut: int = 0  # how many are no longer sent word for word

    @classmethod
    def read(cls, ours: Fields) -> "StoryExtras":
        return cls(
            title=ours.text("title"),
            facts=ours.text("facts"),
            persona=ours.text("persona"),
            offers_bubbles=ours.flag("offers_bubbles", default=True),
            summary=ours.text("summary"),
            summary_is_corrected=ours.flag("summary_is_corrected"),
            summarised=max(0, ours.number("summarised")),
            unread=max(0, ours.number("unread")),
            cut=max(0, ours.number("cut")),
        )

    def written(self) -> Json:
        return {NAMESPACE: asdict(self)}


def read_cues(holder: Fields) -> list[Placed]:
    found = filter(None, map(_CUE.fullmatch, holder.texts(CUES_KEY)[:MAX_CUES]))
    return [(int(cue[1]), Cue(cue[2], cue[3])) for cue in found]


def written_cues(cues: list[Placed]) -> Json:
    return {CUES_KEY: [f"{place} {cue.marker} {cue.name}" for place, cue in cues]} if cues else {}
