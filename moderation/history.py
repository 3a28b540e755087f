"""What has been done about a player, as it is listed beside one of their stories."""

from django.db.models import Q
from django.utils.translation import gettext as _

from accounts.models import User
from conversations.models import Conversation

from .models import Action, Report

SHOWN_ACTIONS = 20  # of those that no longer have any effect


def history(
    player: User, conversation: Conversation | None, report: Report | None
) -> list[tuple[str, list[Action]]]:
    """In groups, each with its title. An action that stands is always there, to be undone."""
    actions = player.actions.select_related("conversation__character", "message")
    actions = actions.defer("conversation__character__card")
    of_this_report = Q(report=report) if report else Q(pk=None)
    stands = Q(undone=None) & (~Q(kind=Action.Kind.DISMISS) | of_this_report)
    here = of_this_report | (Q(conversation=conversation) if conversation else Q(pk=None))
    groups = [
        (_("In force, from this story"), actions.filter(stands & here)),
        (_("In force, from other stories"), actions.filter(stands).exclude(here)),
        (_("Dismissed or undone lately"), actions.exclude(stands)[:SHOWN_ACTIONS]),
    ]
    return [(title, list(some)) for title, some in groups if some]
