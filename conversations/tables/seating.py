"""Opening a table, sitting down, and leaving."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any
from uuid import UUID

from django.db.models import Max
from django.utils.translation import gettext as _

from accounts.models import User
from characters.models import PlayerPersona
from common.refusal import Refusal
from conversations import live
from conversations.models import Conversation, Seat, Table, WaitingLine
from conversations.models.table import (
    COLOURS,
    MAX_ABOUT,
    MAX_PLAYERS,
    MAX_SEAT_NAME,
    MAX_SEATS,
    MAX_WATCHERS,
)
from conversations.stories import checks, founding
from conversations.stories.state import state_before
from engine.faces.chance import random_face
from engine.faces.choices import Face, to_code
from engine.markers import MARKERS, without_cues, without_ephemeral
from engine.markers.speakers import known_names, name_key, stage_name

from .waiting import lock_table

UNTOLD = {"build": "between", "age": "young"}  # a first face, which could be anyone's


@contextmanager
def _reseating(story_id: UUID) -> Iterator[Conversation]:
    with live.changing(story_id) as change:
        yield change.conversation
        change.redraw_from(0)
    founding.found_again(story_id)


def why_private(story: Conversation) -> str:
    """Its history has the notebook's markers, even once it is no longer a companion's."""
    if story.is_companion or story.notes.exists():
        return _("A companion's story stays private, since it holds what they know of you.")
    return ""


def open_table(story_id: UUID, *, with_link: bool = True) -> None:
    with _reseating(story_id) as story:
        checks.require_unlocked(story)
        if reason := why_private(story) or story.why_closed:
            raise Refusal(reason)
        if story.is_table:  # a second click
            return
        Table.objects.update_or_create(conversation=story, defaults={"unattended": 0})
        Conversation.objects.filter(pk=story_id).update(is_table=True)
        renew_link(story_id, is_wanted=with_link)
        if not story.seats.exists():
            _add_seat(story, story.owner, seat_name(story.user_name) or _("Host"), story.persona)


def close_table(story_id: UUID) -> None:
    with _reseating(story_id) as story:
        Conversation.objects.filter(pk=story_id).update(is_table=False)
        Table.objects.filter(pk=story_id).update(token="", deadline=None)
        WaitingLine.objects.filter(seat__conversation=story).delete()
        story.seats.update(has_passed=False, is_away=False)
        story.seats.filter(number__gt=0).update(has_left=True)


def renew_link(story_id: UUID, *, is_wanted: bool = True) -> None:
    """The old one stops working either way."""
    token = secrets.token_urlsafe(16) if is_wanted else ""
    Table.objects.filter(pk=story_id, conversation__is_table=True).update(token=token)


def sit(
    story_id: UUID,
    user: User | None,
    name: str,
    persona: PlayerPersona | None = None,
    *,
    is_watching: bool = False,
) -> Seat:
    """Someone who has sat here before gets that seat back, with its name."""
    with _reseating(story_id) as story:
        checks.require_unlocked(story)
        if not story.is_table:
            raise Refusal(_("This table has closed."))
        seat = story.seats.filter(user=user).first() if user else None
        if seat and not seat.has_left:
            return seat
        _require_room(story, is_watching=is_watching)
        seat = seat or _add_seat(
            story, user, _free_name(story, as_a_name(name) if user else name), persona
        )
        seat.has_left, seat.is_watching = False, is_watching
        seat.save()
        return seat


def change_seat(seat: Seat, **fields: Any) -> None:
    with _reseating(seat.conversation_id) as story:
        checks.require_unlocked(story)
        if (is_watching := fields.get("is_watching", seat.is_watching)) != seat.is_watching:
            _require_room(story, is_watching=is_watching)
            if seat.waiting.exists():
                raise Refusal(_("Take back your line first."))
        Seat.objects.filter(pk=seat.pk).update(**fields)


def unseat(seat: Seat) -> None:
    """What they said stays in the story."""
    with _reseating(seat.conversation_id):
        lock_table(seat.conversation_id)
        Seat.objects.filter(pk=seat.pk).update(has_left=True, has_passed=False, is_away=False)
        seat.waiting.all().delete()


def remove(seat: Seat) -> None:
    """With a new link, or they could come straight back under another name."""
    if Table.objects.filter(pk=seat.conversation_id).exclude(token="").exists():
        renew_link(seat.conversation_id)
    unseat(seat)


def any_face(wanted: Face | None = None) -> str:
    return to_code(random_face(Random(), wanted, is_plain=True))


def _require_room(story: Conversation, *, is_watching: bool) -> None:
    alike = sum(seat.is_watching == is_watching for seat in story.seated)
    if is_watching and alike >= MAX_WATCHERS:
        raise Refusal(_("A table can have %s people watching at most.") % MAX_WATCHERS)
    if not is_watching and alike >= MAX_PLAYERS:
        raise Refusal(_("All %s seats are taken. You can still watch.") % MAX_PLAYERS)


def _add_seat(
    story: Conversation, user: User | None, name: str, persona: PlayerPersona | None
) -> Seat:
    if (number := story.seats.count()) >= MAX_SEATS:
        raise Refusal(_("This table has had as many people as it can."))
    taken = {seat.colour for seat in story.seats.filter(has_left=False, is_watching=False)}
    about = without_ephemeral(without_cues(persona.description))[:MAX_ABOUT] if persona else ""
    return story.seats.create(
        user=user,
        number=number,
        since=story.messages.aggregate(last=Max("pk", default=0))["last"],
        name=name,
        about=about,
        persona=persona if persona and persona.image else None,
        face=any_face(UNTOLD),
        colour=min(set(range(COLOURS)) - taken, default=number % COLOURS),
    )


def seat_name(name: str) -> str:
    """With nothing that has a meaning in the state's paths, or in its JSON."""
    return stage_name(re.sub(r'[.,"\\]', " ", name))[:MAX_SEAT_NAME].strip()


def as_a_name(written: str) -> str:
    """It may one day be erased from the story, so it must not read as an ordinary word."""
    name = seat_name(written)
    if len(name) < 2 or not name[0].isalpha():
        raise Refusal(_("Give a name of two letters or more."))
    return name[0].upper() + name[1:]


def _free_name(story: Conversation, written: str) -> str:
    name, cast = seat_name(written), story.cast.for_player("")
    others = (*(seat.name for seat in story.seats.all()), *state_before(story).values, *MARKERS)
    if not name or name_key(name) in {*map(name_key, others), *known_names(cast)}:
        raise Refusal(_("Someone or something in this story is called %s already.") % name)
    return name
