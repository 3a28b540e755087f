"""Seats' names, beside the names and the everyday words of the story itself."""

import re

from conversations.models import Conversation, Seat
from engine.markers.speakers import known_names, mention_of, name_key

RECENT = 500  # messages, whose words count as everyday ones


def is_in_the_cards(story: Conversation, name: str) -> bool:
    """It may be someone whom the model plays, or a part that was written for this player."""
    is_cast = name_key(name) in known_names(story.cast)  # whose names nobody can take
    return not is_cast and bool(mention_of(name).search(_cards_of(story)))


def spellings_of(seat: Seat) -> re.Pattern[str]:
    """The whole name, and each word of it that can mean nobody and nothing else."""
    story = seat.conversation
    others = story.seats.exclude(pk=seat.pk).values_list("name", flat=True)
    taken = " ".join([_cards_of(story), *others])
    told = " ".join(
        [taken, *story.messages.order_by("-pk").values_list("text", flat=True)[:RECENT]]
    )
    own = (
        word
        for word in seat.name.split()
        if len(word) > 1
        and word[0].isupper()
        and not (mention_of(word).search(taken) or mention_of(word.lower()).search(told))
    )
    return mention_of(seat.name, *own)


def _cards_of(story: Conversation) -> str:
    cards = filter(None, (member.character for member in story.acting))
    texts = (f"{card.name} {card.description} {card.personality} {card.scenario}" for card in cards)
    return " ".join([story.setting, *texts])
