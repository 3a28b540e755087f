"""At a table each player has a list. All travel as one, with a name before each option."""

import re
from collections.abc import Iterable

from .options import MAX_OPTIONS, read_options
from .registry import Cast
from .speakers import callings

_JOINT = "\t"  # which no option and no name holds


def read_player_lists(body: str, cast: Cast, *, complete: bool) -> tuple[str, ...]:
    """A marker may hold several. A list with no name could be anyone's, so it is nobody's."""
    called = callings(cast.players)
    known = {calling.casefold(): name for calling, name in called.items()}
    either = "|".join(map(re.escape, called))
    label = re.compile(rf"(?i)(?:\A|[\n|｜;；])[\s*\[(-]*(?:for )?({either})[*\])]* ?[:：]\**")
    _before, *pieces = label.split(body)
    bodies: dict[str, list[str]] = {}
    for written, its in zip(pieces[::2], pieces[1::2], strict=True):
        if name := known.get(written.casefold()):
            bodies.setdefault(name, []).append(its)
    return tuple(
        option
        for number, (name, its) in enumerate(bodies.items(), 1)
        for is_whole in [complete or number < len(bodies)]
        for option in addressed(
            name, read_options("|".join(its), cast.for_player(name), complete=is_whole)
        )
    )


def addressed(name: str, options: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{name}{_JOINT}{option}" for option in options)


def own_options(options: Iterable[str], name: str) -> tuple[str, ...]:
    prefix = name + _JOINT
    return tuple(option.removeprefix(prefix) for option in options if option.startswith(prefix))


def offered_to(options: Iterable[str], name: str) -> tuple[str, ...]:
    """Their own, or else those that were written for whoever plays, as a greeting's are."""
    options = tuple(options)
    return own_options(options, name) or tuple(each for each in options if _JOINT not in each)


def merged(earlier: Iterable[str], later: Iterable[str], cast: Cast) -> tuple[str, ...]:
    both = dict.fromkeys((*earlier, *later))
    return tuple(
        option
        for name in cast.players
        for option in addressed(name, own_options(both, name)[:MAX_OPTIONS])
    )


def short_of_options(options: Iterable[str], cast: Cast) -> tuple[str, ...]:
    """The players who have fewer than three."""
    options = tuple(options)
    if not cast.players:
        return (cast.user,) * (len(options) < MAX_OPTIONS)
    return tuple(name for name in cast.players if len(own_options(options, name)) < MAX_OPTIONS)
