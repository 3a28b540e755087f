"""The `{{NAME: value}}` markers that ride in a model's reply. See docs/markers.md."""

from .events import Cue, Event, Suggestions, Text
from .filter import ReplyFilter, filter_reply, without_ephemeral
from .guard import contains_ephemeral
from .registry import MARKERS, MOTIONS, POSE, SHOW, STATE, SUGGEST, Cast, Marker, cue_name
from .stored import annotated, cues_in, display_text, read_stored, without_cues

__all__ = [
    "MARKERS",
    "MOTIONS",
    "POSE",
    "SHOW",
    "STATE",
    "SUGGEST",
    "Cast",
    "Cue",
    "Event",
    "Marker",
    "ReplyFilter",
    "Suggestions",
    "Text",
    "annotated",
    "contains_ephemeral",
    "cue_name",
    "cues_in",
    "display_text",
    "filter_reply",
    "read_stored",
    "without_cues",
    "without_ephemeral",
]
