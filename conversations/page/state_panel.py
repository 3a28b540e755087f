"""A story's state as its player sees it, with what the last message changed."""

import re
from functools import cached_property

from django.utils.safestring import SafeString, mark_safe

from conversations.models import Conversation, Message
from conversations.stories.state import state_before, states_after
from engine.state.tree import MISSING, Path, at, leaves
from engine.state.updates import Problem
from engine.text.outline import Outline, in_words, is_secret

GLANCE = 8  # values, in the line that stands for the folded panel
_VAGUE = re.compile(r"(?i)\d+|current|value|当前值?|数值")


class StatePanel:
    def __init__(self, story: Conversation, last: Message | None) -> None:
        """`last` is the last message that can be seen."""
        depth = last.depth if last else 0
        self._before = state_before(story, depth)
        after = states_after(story, depth, depth, self._before) if story.keeps_state else {}
        self._now = after.get(depth, self._before)
        self.problems: tuple[Problem, ...] = self._now.problems if after else ()
        self.is_shown = bool(story.tracks_state or self._now.values or self.problems)
        self._is_first, self._players = not depth, story.players
        shared_first = sorted(self._now.values, key=lambda name: name in self._players)
        self._values = {name: self._now.values[name] for name in shared_first}

    @cached_property
    def html(self) -> SafeString:
        before = MISSING if self._is_first else self._before.values
        now = self._now
        return mark_safe(Outline(self._values, before, now.rules.bounds).html if now.values else "")

    @cached_property
    def glance(self) -> list[tuple[str, str, bool]]:
        """Names and values, with whether each has just changed. Those come first."""
        rows = [
            (
                self._name_of(path),
                in_words(value),
                not self._is_first and at(self._before.values, path) != value,
            )
            for path, value in leaves(self._values)
            if not any(map(is_secret, path))
        ]
        return sorted(rows, key=lambda row: not row[2])[:GLANCE]

    def _name_of(self, path: Path) -> str:
        name = next((step for step in path[::-1] if not _VAGUE.fullmatch(step)), path[0])
        return f"{path[0]} {name}" if path[0] in self._players and path[1:] else name
