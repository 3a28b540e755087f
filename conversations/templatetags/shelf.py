from typing import Any

from django import template

from conversations.stories.listing import listed, shelf_of

SHOWN, LOOKED_AT = 3, 20

register = template.Library()


@register.inclusion_tag("conversations/_continuing.html", takes_context=True)
def stories_to_continue(context: template.Context) -> dict[str, Any]:
    newest = shelf_of(context["user"]).order_by("-updated")[:LOOKED_AT]
    return {"rows": listed([story for story in newest if story.is_open][:SHOWN])}
