import asyncio
import json
import logging
import subprocess

from celery.signals import before_task_publish
from channels.testing import WebsocketCommunicator
from django.apps import apps
from django.conf import settings
from django.core import serializers
from django.urls import reverse

from conversations.models import Turn
from roleplay.asgi import application
from roleplay.celery import worker_thread
from tests.support.loopback import SpeechServer
from tests.support.tab import session_cookie
from tests.support.turns import run
from tests.support.waiting import PATIENCE, eventually

PLANTED = ["zanzibarish", "quokkaesque", "xylophonic"]


async def talk(conversation, cookie, after_first_text):
    headers = [
        (b"cookie", f"sessionid={cookie}".encode()),
        (b"host", b"h"),
        (b"origin", b"http://h"),
    ]
    socket = WebsocketCommunicator(
        application, conversation.get_absolute_url() + "socket/", headers
    )
    await socket.connect(PATIENCE)
    frames = []
    for line in ("one", "two"):
        await socket.send_json_to({"type": "send", "id": line, "text": line, "speak": True})
        spoken = bubbles = False
        while not (spoken and bubbles):
            frames.append(frame := await socket.receive_json_from(PATIENCE))
            spoken |= frame["type"] == "speech_end"
            bubbles |= f" {line}" in frame.get("next", "") and "bubble" in frame["next"]
            if frame["type"] == "clip" and after_first_text:
                await asyncio.to_thread(after_first_text.pop())
    await socket.disconnect()
    return frames


def test_planted_words_are_found_only_in_the_bubbles(conversation, model, client, owner, caplog):
    caplog.set_level(logging.DEBUG)
    rest, celery_messages = model.gate(), []
    model.will(
        f"Good evening. {{{{SUGGEST: {PLANTED[0]} one | ", rest, *f"{PLANTED[1]} | {PLANTED[2]}}}}}"
    )
    model.will("Again. {{SUGGEST: Reply two.}}")

    def note(body, headers, **details):
        celery_messages.append(repr((body, headers)))

    def wait_for_a_partial_save():
        eventually(lambda: conversation.path().last().text)
        rest.set()

    before_task_publish.connect(note)
    with SpeechServer() as speech, worker_thread():
        voice = conversation.character.voice
        voice.engine, voice.base_url = "endpoint", speech.url
        voice.save()
        frames = run(
            talk(conversation, session_cookie(conversation.owner), [wait_for_a_partial_save])
        )
    before_task_publish.disconnect(note)

    client.force_login(owner)
    rows = [row for table in apps.get_models() for row in table.objects.all()]
    files = [
        path for path in settings.HOME.rglob("*") if path.is_file() and "pictures" not in path.parts
    ]
    places = {
        "rows": serializers.serialize("json", rows),
        # By another process: closing the database's file here would drop SQLite's locks on it.
        "files": subprocess.check_output(["cat", *files], encoding="latin-1"),
        "log": caplog.text,
        "celery": "".join(celery_messages),
        "speech": "".join(request.body["input"] for request in speech.requests),
        "transcript": client.get(reverse("moderation:transcript", args=[conversation.pk])).text,
        "later prompt": json.dumps(model.prompts[1]),
        "page text": json.dumps([{**frame, "next": ""} for frame in frames]),
    }
    assert set(conversation.turns.values_list("state", flat=True)) == {Turn.State.DONE}
    for place, content in places.items():
        assert place in ("log", "files") or "Good evening." in content, place
        assert not [word for word in PLANTED if word in content], place
    assert all(word in json.dumps(frames) for word in PLANTED)
