"""The player chooses a story's voice, by listening."""

from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from accounts.access import signed_in
from characters.models import Voice
from characters.voice_samples import sample_sentence
from common.refusal import Refusal
from conversations import live
from conversations.access import access_conversation
from conversations.speech.speaker import Voices
from conversations.stories.settings import set_details

from .sheets import refused


class VoiceForm(forms.Form):
    voice = forms.ModelChoiceField(Voice.objects.all(), required=False)


def voice(request: HttpRequest, pk: UUID) -> HttpResponse:
    conversation = access_conversation(signed_in(request), pk)
    if request.method == "POST":
        try:
            if not (form := VoiceForm(request.POST)).is_valid():
                raise Refusal(_("That can no longer be chosen."))
            set_details(pk, voice=form.cleaned_data["voice"])
        except Refusal as refusal:
            return refused(refusal)
        live.publish_after_commit(live.conversation_group(pk), {"type": "recast"})
        return HttpResponse(status=204)
    character = conversation.character
    speaking = [voice for voice in Voice.objects.all() if voice.speaks(character.language)]
    context = {
        "voices": [(voice, sample_sentence(voice)) for voice in speaking],
        "chosen": conversation.voice_id,
        "usual": Voices.of(character).own,
    }
    return render(request, "conversations/_voice_choice.html", context)
