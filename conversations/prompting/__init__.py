"""From what is stored to a request. See docs/cost.md."""

from .context import (
    Line,
    PromptContext,
    Stretch,
    current_cut,
    latest_summary,
    lines_of,
    read_context,
)
from .cuts import recut
from .drafts import Draft, commit, settled
from .released import Context

__all__ = [
    "Context",
    "Draft",
    "Line",
    "PromptContext",
    "Stretch",
    "commit",
    "current_cut",
    "latest_summary",
    "lines_of",
    "read_context",
    "recut",
    "settled",
]
