"""A call's socket, through a real server, worker, detector and Whisper."""

import json
from contextlib import suppress

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from accounts.models import SiteSettings
from conversations.models import Conversation
from engine.hearing.turn_taking import FRAME_BYTES
from tests.support import sounds
from tests.support.tab import session_cookie
from tests.support.waiting import PATIENCE

pytestmark = pytest.mark.either_stack


@pytest.fixture
def dial(hearing_model, site, conversation):
    def dial(user=conversation.owner, origin=site.url):
        return connect(
            f"ws://127.0.0.1:{site.port}{conversation.get_absolute_url()}call/",
            origin=origin,
            additional_headers={"Cookie": f"sessionid={session_cookie(user)}"},
            proxy=None,
        )

    return dial


def until(socket, kind):
    while (frame := json.loads(socket.recv(PATIENCE)))["type"] != kind:
        pass
    return frame


def speak(socket, samples):
    pcm = (np.concatenate([samples, sounds.silence(1.6)]) * 32767).astype("<i2").tobytes()
    for at in range(0, len(pcm) - FRAME_BYTES, FRAME_BYTES):
        socket.send(pcm[at : at + FRAME_BYTES])


def test_a_low_voice_keeps_its_first_words_and_nothing_is_stored(dial, settings):
    before = set(settings.MEDIA_ROOT.rglob("*"))
    with dial() as socket:
        until(socket, "ready")
        for line in ("Please open the window.", "Tell me about the old house."):
            speak(socket, sounds.speech(line, "en_US-john-medium"))
            assert until(socket, "ended")["text"].lower().startswith(line.lower().split()[0])
    assert set(settings.MEDIA_ROOT.rglob("*")) == before


def test_only_its_player_on_our_page_may_call(dial, owner, conversation):
    for stranger in ({"user": owner}, {"origin": "http://elsewhere.example"}):
        with pytest.raises(InvalidStatus), dial(**stranger):
            pass
    with dial() as socket:
        until(socket, "ready")
        conversation.owner.is_active = False
        conversation.owner.save()
        with pytest.raises(ConnectionClosed, match="4403"):
            speak(socket, sounds.speech("Are you still there?"))
            until(socket, "ended")


def test_a_second_call_ends_the_first(dial):
    with dial() as first:
        until(first, "ready")
        with dial() as second:
            assert "another" in until(first, "hung_up")["reason"]
            until(second, "ready")


def test_a_locked_story_takes_no_call(dial):
    Conversation.objects.update(is_locked=True)
    with dial() as socket:
        assert "closed" in until(socket, "hung_up")["reason"]


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([b"odd"], "could not read"),
        ([bytes(33 * FRAME_BYTES)], "could not read"),
        (['{"type": "echo", "level": "loud"}'], "could not read"),
        ([bytes(32 * FRAME_BYTES)] * 20, "too quickly"),
    ],
)
def test_what_is_past_a_limit_is_refused(dial, messages, reason):
    with dial() as socket:
        until(socket, "ready")
        with suppress(ConnectionClosed):
            for message in messages:
                socket.send(message)
        assert reason in until(socket, "refused")["reason"]


def test_the_quota_of_recordings_holds(dial):
    with dial() as socket:
        until(socket, "ready")
        SiteSettings(pk=1, recordings=0).save()
        speak(socket, sounds.speech("Please open the window."))
        assert "recordings a minute" in until(socket, "refused")["reason"]
        assert until(socket, "ended")["text"] == ""
