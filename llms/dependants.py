from typing import Any

from django.utils.translation import gettext as _


def characters_using(row: Any) -> list[str]:
    """For a voice or a model. Private characters are counted, and not named."""
    named = _("%(character)s uses %(row)s, and will be kept, with the site's usual one instead.")
    shared = row.character_set.filter(owner=None).values_list("name", flat=True)
    lines = [named % {"character": name, "row": row} for name in shared]
    if private := row.character_set.exclude(owner=None).count():
        counted = _("Players' private characters that use %(row)s: %(count)s.")
        lines.append(counted % {"row": row, "count": private})
    return lines
