from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _

from .files import delete_files_with


class CharactersConfig(AppConfig):
    name = "characters"
    verbose_name = _("Characters")

    def ready(self) -> None:
        from . import lorebooks  # noqa: F401 (it connects its receiver)

        post_migrate.connect(_after_migrate, sender=self)
        delete_files_with(self.get_model("Picture"), "image")
        delete_files_with(self.get_model("Attachment"), "file")
        delete_files_with(self.get_model("PlayerPersona"), "image")


def _after_migrate(plan: Any = (), **kwargs: Any) -> None:
    """Starters come with the first migrate only, so one that an admin deletes stays deleted."""
    from .starters import add_newer_art, add_starter_scene, add_starters

    applied = {(m.app_label, m.name) for m, backwards in plan or () if not backwards}
    if ("characters", "0001_initial") in applied:
        add_starters()
    elif ("characters", "0011_overlays") in applied:
        add_newer_art()
    if ("characters", "0013_scenes") in applied:
        add_starter_scene()
