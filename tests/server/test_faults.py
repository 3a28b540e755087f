"""Real processes, broken on purpose. No line is lost or doubled, and no story stays stuck."""

import resource
import signal
import socket
import time
from datetime import timedelta

import psutil
import pytest
from django.db.models import F

from accounts.models import SocketLease
from conversations.models import Turn
from conversations.stories.opening import open_conversation
from engine.local import catalogue
from tests.support.site import Site
from tests.support.turns import story
from tests.support.waiting import eventually


@pytest.fixture
def own_site(site_environment, model, transactional_db):
    with Site(site_environment) as running:
        yield running


def test_a_killed_server_leaves_the_partial_reply_with_retry(own_site, conversation, tabs, model):
    model.will("Half a {{SUGGEST: plum | pe", model.gate())
    tabs(own_site, conversation).say("Hello.", id="line")
    eventually(lambda: story(conversation)[-1] == "Half a")
    own_site.stop(signal.SIGKILL)
    Turn.objects.update(heartbeat=F("heartbeat") - timedelta(seconds=10))  # to save the wait
    own_site.start()
    tab = tabs(own_site, conversation)
    assert tab.messages[1:] == ["Hello.", "Half a"]
    assert "Retry" in tab.next and conversation.path().last().ending == "interrupted"
    tab.say("Hello.", id="line")
    tab.send("regenerate")
    tab.until_true(lambda: tab.bubbles)
    assert story(conversation)[1:] == ["Hello.", "Come in."]


def test_on_sigterm_turns_finish_or_are_saved(own_site, conversation, player, mara, tabs, model):
    other, rest = open_conversation(player, mara), model.gate()
    for one, gate in ((conversation, rest), (other, model.gate())):
        model.will("Half", gate, " and whole.")
        tab = tabs(own_site, one)
        tab.say("Hello.")
        tab.until_shown("Half")
    own_site.process.terminate()
    eventually(lambda: own_site.get("/healthz").status_code == 503)
    assert own_site.get("/livez").status_code == 200
    rest.set()
    assert own_site.process.wait(30) == 0
    endings = [(m.text, m.ending) for m in (conversation.path().last(), other.path().last())]
    assert endings == [("Half and whole.", ""), ("Half", "interrupted")]


@pytest.mark.one_stack  # with PostgreSQL, the disk is not this process's
def test_a_full_disk_acknowledges_nothing_and_loses_nothing(own_site, conversation, tabs, model):
    other = open_conversation(conversation.owner, conversation.character)
    rest, server = model.gate(), psutil.Process(own_site.process.pid)
    model.will("Half", rest, " and whole.")
    tab, late = tabs(own_site, conversation), tabs(own_site, other)
    tab.say("One.")
    tab.until_shown("Half")
    server.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))  # every write now fails
    rest.set()
    tab.until_shown("Half and whole.")
    assert "cannot save" in late.say("Two.", id="two")["reason"]
    time.sleep(10)
    server.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    tab.until_reply_to("One.")
    tabs(own_site, other).play("Two.", id="two")
    assert story(conversation)[1:] == ["One.", "Half and whole."]
    assert conversation.turns.get().state == "done" and conversation.requests.get().prompt_tokens
    assert story(other)[1:] == ["Two.", "Come in."]


@pytest.mark.one_stack
def test_the_built_in_model_is_started_again_when_it_dies(
    small_model, site_environment, conversation, tabs
):
    local = {"ROLEPLAY_PROVIDER": "local", "ROLEPLAY_MODEL": catalogue.SMALL}
    with Site(site_environment | local) as site:
        tab = tabs(site, conversation)
        tab.say("Hello.")
        tab.until("text")
        (child,) = psutil.Process(site.process.pid).children()
        child.kill()
        tab.until_reply_to("Hello.")
        assert "broke off" in tab.next
        tab.send("regenerate")
        tab.until_true(lambda: tab.bubbles)
        (child,) = psutil.Process(site.process.pid).children()
        site.stop(signal.SIGKILL)
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.one_stack
def test_a_client_that_stops_reading_is_dropped_and_holds_up_nobody(site, tab, conversation, model):
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", site.port))
        deaf.sendall(
            f"GET {conversation.get_absolute_url()}socket/ HTTP/1.1\r\nHost: localhost\r\n"
            f"Origin: http://localhost\r\nCookie: sessionid={tab.cookie}\r\nUpgrade: websocket\r\n"
            "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
        )
        eventually(lambda: SocketLease.objects.count() == 2)
        for number in range(30):
            model.will(*["&" * 6000] * 10)
            tab.play(f"Line {number}.")
        eventually(
            lambda: SocketLease.objects.count() == 1, patience=15
        )  # before any ping times out
