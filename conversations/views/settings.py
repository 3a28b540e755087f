from uuid import UUID

from django.db import transaction
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRefresh

from accounts.access import signed_in
from common.refusal import Refusal
from conversations import live, summaries
from conversations.access import access_conversation
from conversations.forms import MemoryForm, StoryForm
from conversations.models import Conversation
from conversations.prompting import current_cut
from conversations.stories import checks

from .sheets import done, sheet


def _accepts(form: ModelForm[Conversation]) -> bool:
    if form.is_valid():
        try:
            checks.require_unlocked(form.instance)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return form.is_valid()


def story(request: HttpRequest, pk: UUID) -> HttpResponse:
    conversation = access_conversation(signed_in(request), pk)
    form = StoryForm(request.POST if request.method == "POST" else None, instance=conversation)
    if not _accepts(form):
        return sheet(request, "conversations/_story_settings.html", form)
    if "persona" in form.changed_data:
        persona = conversation.persona
        conversation.user_name = persona.name if persona else conversation.owner.story_name
    with transaction.atomic():
        live.announce(live.lock(pk), from_depth=0)
        conversation.save(update_fields=[*form.fields, "user_name"])
    return HttpResponseClientRefresh() if "title" in form.changed_data else done()


def memory(request: HttpRequest, pk: UUID) -> HttpResponse:
    conversation = access_conversation(signed_in(request), pk)
    cut = current_cut(conversation)
    summary = (cut.summary.text if cut.summary else "") if cut else None
    data = request.POST if request.method == "POST" else None
    form = MemoryForm(data, instance=conversation, summary=summary)
    if not _accepts(form):
        return sheet(request, "conversations/_memory.html", form)
    conversation.save(update_fields=["facts"])
    if form.correction is not None:
        summaries.correct(pk, form.correction)
    return done()
