import asyncio
import base64
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts import quotas
from accounts.access import signed_in
from common.queueing import enqueue
from common.refusal import Refusal
from conversations import tasks
from conversations.access import access_conversation
from engine.hearing.limits import MAX_RECORDING_BYTES

ANSWER_SECONDS = 60


@require_POST
def hear(request: HttpRequest, pk: UUID) -> JsonResponse:
    """The body is a recording. `?speech` asks only whether it holds any."""
    conversation = access_conversation(signed_in(request), pk)
    audio = request.read(MAX_RECORDING_BYTES + 1)
    if len(audio) > MAX_RECORDING_BYTES:
        return JsonResponse({"error": _("A recording can be 2 MB at most.")}, status=413)
    try:
        quotas.take("recordings", conversation.owner_id)
    except Refusal as refusal:
        return JsonResponse({"error": str(refusal)}, status=429)
    languages = [conversation.character.language[:2], request.LANGUAGE_CODE[:2]]
    connection.close()  # none is held while the worker listens
    answer = async_to_sync(_ask_worker)(audio, languages, "speech" not in request.GET)
    return JsonResponse(answer, status=422 if "error" in answer else 200)


async def _ask_worker(audio: bytes, languages: list[str], words: bool) -> dict[str, Any]:
    layer = get_channel_layer()
    channel = await layer.new_channel()
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            arguments = (
                channel,
                base64.b64encode(audio).decode(),
                languages,
                words,
                get_language(),
            )
            enqueue(tasks.hear, *arguments, priority=0, expires=ANSWER_SECONDS)
            event = await layer.receive(channel)
            await _end(layer, channel)
            return dict(event["answer"])
    except TimeoutError:
        return {"error": _("Speech recognition did not answer. Is the worker running?")}


async def _end(layer: Any, channel: str) -> None:
    """A channel is only let go of when a receive on it is cancelled."""
    waiting = asyncio.create_task(layer.receive(channel))
    await asyncio.sleep(0)
    waiting.cancel()
