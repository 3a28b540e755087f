"""The list of one's conversations."""

import re
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST, require_safe

from accounts.access import signed_in
from characters.models.character import with_pictures
from characters.views.gallery import search_query
from common.queueing import enqueue
from common.refusal import Refusal
from common.streaming import streamed_attachment
from conversations import tasks
from conversations.access import access_conversation
from conversations.models import Message
from conversations.models.story import VISIBLE
from conversations.stories import deleting, exporting
from conversations.stories.settings import set_pinned
from engine.markers import display_text

PER_PAGE = 30
LONG_STORY = 2000  # messages; past this, the player does not wait for them to be removed


@require_safe
def stories(request: HttpRequest) -> HttpResponse:
    query = search_query(request)
    found = signed_in(request).conversations.order_by("-is_pinned", "-updated")
    lines = Message.objects.filter(VISIBLE, conversation=OuterRef("pk"), is_shown=True)
    # Substrings, not words: Chinese has no spaces to find words by.
    words = query.split()[:10]
    for word in words:
        named = Q(title__icontains=word) | Q(character__name__icontains=word)
        found = found.filter(named | Exists(lines.filter(_saying(word))))
    texts = lines.exclude(text="").order_by("-depth").values("text")
    newest = Subquery(texts[:1])
    excerpt = Coalesce(Subquery(texts.filter(_saying(words[0]))[:1]), newest) if words else newest
    found = found.annotate(excerpt=excerpt)
    found = found.select_related("character").defer("character__card")
    paginator = Paginator(found.prefetch_related(with_pictures("character__pictures")), PER_PAGE)
    page = paginator.get_page(request.GET.get("page"))
    rows = [(story, _excerpt(vars(story)["excerpt"] or "", words)) for story in page]
    return render(
        request, "conversations/stories.html", {"page": page, "rows": rows, "query": query}
    )


@require_POST
def pin(request: HttpRequest, pk: UUID) -> HttpResponse:
    is_pinned = access_conversation(signed_in(request), pk).is_pinned
    set_pinned(pk, request.POST["pinned"] == "1" if "pinned" in request.POST else not is_pinned)
    return redirect("stories")


def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    conversation = access_conversation(signed_in(request), pk)
    if request.method != "POST":
        return render(request, "conversations/delete.html", {"conversation": conversation})
    try:
        if conversation.messages.filter(depth=LONG_STORY).exists():
            deleting.unlist(pk)
            enqueue(tasks.purge_story, str(pk), priority=9)
        else:
            deleting.delete_conversation(pk)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("stories")


@require_safe
def export(request: HttpRequest, pk: UUID, extension: str) -> StreamingHttpResponse:
    conversation = access_conversation(signed_in(request), pk)
    if extension not in exporting.PIECES:
        raise Http404
    name = slugify(conversation.name, allow_unicode=True) or "story"
    return streamed_attachment(exporting.PIECES[extension](conversation), f"{name}.{extension}")


def _saying(word: str) -> Q:
    outside_a_cue = re.escape(word) + r"(?![^{}]{0,60}\}\})"
    return Q(text__icontains=word, text__iregex=outside_a_cue)


def _excerpt(stored: str, words: list[str]) -> str:
    text = display_text(stored).replace("*", "")
    start = max(0, text.lower().find(words[0].lower()) - 30) if words else 0
    return "…" * bool(start) + text[start : start + 240]
