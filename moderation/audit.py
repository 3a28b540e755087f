from typing import Any

from django.contrib.admin.models import ADDITION, CHANGE, LogEntry
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from conversations.models import Conversation

from .models import Action, AuditEntry

# What is stored, and what it is called on a page.
EVENTS = {
    "read queue": _("Read the queue"),
    "read report": _("Read a report"),
    "read transcript": _("Read a transcript"),
    "read prompt": _("Read a prompt"),
    "export queue": _("Export the queue"),
    "export transcript": _("Export a transcript"),
    **dict(Action.Kind.choices),
    **{f"undo {kind}": format_lazy("{}: {}", _("Undo"), kind.label) for kind in Action.Kind},
    "ran rules": _("Ran word rules over earlier messages"),
    "admin add": _("Add in admin"),
    "admin change": _("Change in admin"),
    "admin delete": _("Delete in admin"),
}


def log(actor: User, event: str, subject: str, note: str = "") -> None:
    AuditEntry.objects.create(actor=actor.username, event=event, subject=subject[:400], note=note)


def describe(conversation: Conversation) -> str:
    return f"conversation {conversation.pk} of {conversation.owner}"


@receiver(post_save, sender=LogEntry)
def _copy_admin_change(instance: LogEntry, **kwargs: Any) -> None:
    """Django's own log goes when its user is deleted."""
    verb = {ADDITION: "add", CHANGE: "change"}.get(instance.action_flag, "delete")
    kind = instance.content_type.model if instance.content_type else ""
    log(
        instance.user,
        f"admin {verb}",
        f"{kind} {instance.object_repr}",
        instance.get_change_message(),
    )
