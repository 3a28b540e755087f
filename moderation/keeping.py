"""A deleted account's open reports stay for a while, on a site that says that they will."""

from datetime import timedelta
from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone

from accounts.models import SiteSettings, User
from common.batches import delete_in_steps

from . import audit
from .models import Report


@receiver(pre_delete, sender=User)
def _keep_open_reports(instance: User, **kwargs: Any) -> None:
    if days := SiteSettings.load().keep_reports_days:
        until = timezone.now() + timedelta(days)
        waiting = instance.reports.filter(state=Report.State.OPEN)
        waiting.update(user=None, former_username=instance.username, kept_until=until)
    instance.reports.all().delete()


def discard(moderator: User, report: Report, note: str) -> None:
    """It was kept only because it was open, so dismissing it deletes it."""
    audit.log(moderator, "dismiss", f"user {report.player}, {report}", note)
    report.delete()


def sweep_kept_reports() -> None:
    delete_in_steps(Report.objects.filter(kept_until__lt=timezone.now()))
