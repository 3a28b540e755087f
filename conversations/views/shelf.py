"""The list of one's conversations."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST, require_safe

from accounts.access import signed_in
from characters.access import why_veiled
from characters.models.character import with_pictures
from characters.views.gallery import search_query
from common.drafts import forget_drafts
from common.queueing import enqueue
from common.refusal import Refusal
from common.searching import Search
from common.streaming import streamed_attachment
from conversations import tasks
from conversations.access import access_conversation
from conversations.models import Conversation, Message
from conversations.models.story import VISIBLE
from conversations.stories import deleting, exporting, searching
from conversations.stories.settings import set_pinned
from conversations.stories.showing import Shower

PER_PAGE = 30
LONG_STORY = 2000  # messages; past this, the player does not wait for them to be removed


@require_safe
def stories(request: HttpRequest) -> HttpResponse:
    query = search_query(request)
    search = Search(query)
    shelf = signed_in(request).conversations.order_by("-is_pinned", "-updated")
    shelf = shelf.select_related("character").defer("character__card")
    lines = Message.objects.filter(VISIBLE, conversation=OuterRef("pk"), is_shown=True)
    said = lines.exclude(text="").order_by("-depth")
    newest = {f"last_{name}": Subquery(said.values(name)[:1]) for name in ("role", "text")}
    hits, is_complete = searching.find(shelf, search) if search.terms else ([], True)
    by_story = {hit.story.pk: hit for hit in hits}
    found = (shelf.filter(pk__in=by_story) if search.terms else shelf).annotate(**newest)
    paginator = Paginator(found.prefetch_related(with_pictures("character__pictures")), PER_PAGE)
    page = paginator.get_page(request.GET.get("page"))
    rows = [_row(story, by_story.get(story.pk), search) for story in page]
    context = {"page": page, "rows": rows, "query": query, "is_complete": is_complete}
    return render(request, "conversations/stories.html", context)


@require_POST
def pin(request: HttpRequest, pk: UUID) -> HttpResponse:
    is_pinned = access_conversation(signed_in(request), pk, even_if_veiled=True).is_pinned
    set_pinned(pk, request.POST["pinned"] == "1" if "pinned" in request.POST else not is_pinned)
    return redirect("stories")


def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    conversation = access_conversation(signed_in(request), pk, even_if_veiled=True)
    if request.method != "POST":
        return render(request, "conversations/delete.html", {"conversation": conversation})
    try:
        if conversation.messages.filter(depth=LONG_STORY).exists():
            deleting.unlist(pk)
            enqueue(tasks.purge_story, str(pk), priority=9)
        else:
            deleting.delete_conversation(pk)
        forget_drafts(request, str(pk))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("stories")


@require_safe
def export(request: HttpRequest, pk: UUID, extension: str) -> StreamingHttpResponse:
    conversation = access_conversation(signed_in(request), pk, even_if_veiled=True)
    if extension not in exporting.PIECES:
        raise Http404
    name = slugify(conversation.name, allow_unicode=True) or "story"
    return streamed_attachment(exporting.PIECES[extension](conversation), f"{name}.{extension}")


def _row(
    story: Conversation, hit: searching.Hit | None, search: Search
) -> tuple[Conversation, str]:
    if story.is_veiled:
        return story, why_veiled()
    last = vars(story)
    last["match"] = hit and hit.message_id
    showing = hit and hit.showing
    showing = showing or Shower(story)(last["last_role"] or "user", last["last_text"] or "")
    return story, searching.excerpt(showing, search)
