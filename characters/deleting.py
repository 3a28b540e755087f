from django.db import transaction

from common.batches import about_to_delete

from .models import Character


def delete_private(character: Character) -> None:
    """With its stories, which are all its owner's."""
    about_to_delete.send(Character, instance=character)
    with transaction.atomic():
        character.conversations.all().delete()  # any begun meanwhile
        character.delete()
