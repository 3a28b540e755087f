"""From what is stored to a request. See docs/cost.md."""

from .context import Context, Line, current_cut, latest_summary, lines_of, recut

__all__ = ["Context", "Line", "current_cut", "latest_summary", "lines_of", "recut"]
