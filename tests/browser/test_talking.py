"""Chromium with a fake microphone, real Whisper and real Piper."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from characters.models import Character
from conversations.stories.casting import invite
from engine.hearing.recording import to_wav
from tests.support import sounds
from tests.support.microphone import SCRIPTED_MICROPHONE, utter
from tests.support.waiting import eventually

from .helpers import button, last_reply, say, until
from .test_accessibility import serious_findings

LONG_SENTENCE = "The keeper before me walked out along the harbour wall every single evening."


def state_is(page, state):
    expect(page.locator("#chat")).to_have_attribute("data-state", state)


def lines(page):
    return page.locator(".message.user .prose")


@pytest.fixture
def call(hearing_model, page):
    page.evaluate(SCRIPTED_MICROPHONE)
    button(page, "Call").click()
    state_is(page, "waiting")
    return page


def tail(model):
    return model.prompts[-1][-1]["content"]


@pytest.mark.either_stack
def test_speech_is_heard_answered_aloud_and_interrupted(call, model, conversation):
    page, interruption = call, sounds.speech("Wait a moment I have another question.")
    model.will(f"{LONG_SENTENCE} " * 4, "And", model.gate())
    model.will("Ask away. {{SUGGEST: Why? | Who? | When?}}")
    utter(page, sounds.speech("Please tell me about the old house."))
    expect(lines(page)).to_have_text([re.compile("old house", re.I)])
    expect(page.locator("#call-bar")).to_contain_text("Mara is speaking", use_inner_text=True)
    assert "voice call" in tail(model) and "interrupted" not in tail(model)

    until(page, "player.currentTime > 1.2")
    utter(page, interruption)
    until(page, "player.paused")
    eventually(model.hung_up.is_set)
    heard = page.evaluate("played.length")
    expect(lines(page).last).to_have_text(re.compile("question", re.I))
    expect(last_reply(page)).to_have_text("Ask away.")
    until(page, f"played.length > {heard}")
    state_is(page, "waiting")
    assert page.evaluate("played.length") == heard + 1  # the queued clips were dropped
    assert re.search('as far as "[^"]*The keeper before', tail(model))
    reply = conversation.path().get(depth=2)
    assert (reply.text, reply.ending) == (f"{LONG_SENTENCE} " * 4 + "And", "interrupted")

    assert not serious_findings(page)
    button(page, "Mute").click()
    state_is(page, "muted")
    assert not page.evaluate("microphone.getTracks()[0].enabled")
    button(page, "Hang up").click()
    assert page.evaluate("microphone.getTracks()[0].readyState") == "ended"
    say(page, "Typed.")
    expect(last_reply(page)).to_have_text("Come in.")
    assert "voice call" not in json.dumps(model.prompts[-1])


def test_a_scene_in_a_call_is_addressed_captioned_and_interrupted(call, model, conversation):
    page = call
    invite(conversation.pk, Character.objects.get(slug="tobin"))
    expect(page.locator(".ensemble .spot")).to_have_count(2)
    model.will("Tobin: Tickets.\nMara: ", f"{LONG_SENTENCE} " * 4, "\nTobin: Unheard.")
    utter(page, sounds.speech("Please tell me about the old house."))
    expect(page.locator("#call-bar")).to_contain_text("Mara is speaking", use_inner_text=True)
    expect(page.locator(".spot.forward")).to_have_attribute("data-speaker", "Mara")
    assert "voice call" in tail(model)

    until(page, "player.currentTime > 1.2")
    model.will("Tobin: Ask away. {{SUGGEST: Why? | Who? | When?}}")
    utter(page, sounds.speech("Wait a moment I have another question."))
    expect(page.locator("#call-bar")).to_contain_text("Tobin is speaking", use_inner_text=True)
    expect(page.locator(".spot.forward")).to_have_attribute("data-speaker", "Tobin")
    assert re.search('as far as "[^"]*The keeper before', tail(model))


def test_noise_does_not_interrupt_and_its_own_voice_is_not_answered(call, model, conversation):
    page, echo = call, sounds.speech(LONG_SENTENCE)
    model.will(f"{LONG_SENTENCE} " * 4)
    page.locator(".bubble").first.click()
    state_is(page, "speaking")
    utter(page, sounds.noise(2))
    until(page, "played.length > 1")
    assert conversation.path().last().ending == ""

    utter(page, echo)
    state_is(page, "listening")
    state_is(page, "waiting")
    assert len(model.requests) == lines(page).count() == 1


@pytest.fixture
def hear(page):
    """A call whose recogniser the test plays. With no text, speech only begins."""
    sockets = []
    page.route_web_socket("**/call/*", lambda s: (sockets.append(s), s.send('{"type":"ready"}')))
    page.reload()
    page.evaluate(SCRIPTED_MICROPHONE)
    button(page, "Call").click()
    state_is(page, "waiting")

    def hear(text=None, doubtful=False):
        sockets[-1].send(json.dumps({"type": "began"}))
        if text is not None:
            ended = {"type": "ended", "text": text, "doubtful": doubtful, "level": 0}
            sockets[-1].send(json.dumps(ended))

    return hear


@pytest.mark.parametrize("words", ["The keeper before me.", "Mm-hmm.", "Ha ha ha!", "嗯。"])
def test_an_echo_or_a_murmur_waits_for_a_tap(piper_voices, hear, page, model, conversation, words):
    model.will(f"{LONG_SENTENCE} " * 4)
    page.locator(".bubble").first.click()
    state_is(page, "speaking")
    hear(words)
    expect(button(page, words)).to_be_visible()
    until(page, "!player.paused")
    assert conversation.path().last().ending == ""
    button(page, words).click()
    expect(lines(page).last).to_have_text(words)


@pytest.mark.either_stack
def test_a_doubtful_line_waits_for_a_tap_and_hanging_up_loses_no_words(hear, page, model):
    hear("Open the door.", doubtful=True)
    expect(button(page, "Open the door.")).to_be_visible()
    assert not model.requests
    button(page, "Open the door.").click()
    expect(lines(page)).to_have_text(["Open the door."])
    hear("Or not.", doubtful=True)
    expect(button(page, "Or not.")).to_be_visible()
    page.locator(".bubble").first.click()
    expect(button(page, "Or not.")).to_be_hidden()
    hear("And the window.", doubtful=True)
    expect(button(page, "And the window.")).to_be_visible()
    hear()
    state_is(page, "listening")
    button(page, "Hang up").click()
    expect(page.get_by_label("Your message")).to_have_value("And the window.")
    expect(page.locator("#notice")).to_contain_text("last words were not sent")
    button(page, "Call").click()
    expect(page.locator("#notice")).to_be_hidden()


@pytest.mark.either_stack
def test_push_to_talk_let_go_too_soon_records_nothing(hearing_model, page):
    page.evaluate(SCRIPTED_MICROPHONE + "; permission = new Promise(done => (allow = done)); 0")
    button(page, "Push to talk").click(delay=600)
    page.evaluate("allow()")
    expect(page.locator("#notice")).to_contain_text("not open yet")
    assert page.evaluate("microphone.getTracks()[0].readyState") == "ended"


def test_push_to_talk_with_no_words_interrupts_nothing(hearing_model, page, model, conversation):
    page.evaluate(SCRIPTED_MICROPHONE)
    button(page, "Mute").click()
    model.will(f"{LONG_SENTENCE} " * 2)
    say(page, "Go on.")
    state_is(page, "speaking")
    button(page, "Push to talk").click(delay=1000)
    expect(page.locator("#notice")).to_contain_text("No speech was heard")
    until(page, "!player.paused")
    assert conversation.path().last().ending == ""


def test_push_to_talk_puts_the_words_in_the_composer(
    hearing_model, launch, open_chat, tmp_path, model
):
    words = sounds.speech("Please open the window and close the door.")
    (tmp_path / "microphone.wav").write_bytes(to_wav(np.concatenate([sounds.silence(0.5), words])))
    browser = launch(
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-audio-capture={tmp_path / 'microphone.wav'}%noloop",
    )
    page = open_chat(browser=browser)
    page.get_by_role("button", name="Push to talk").press("Enter")
    state_is(page, "listening")
    page.wait_for_timeout(len(words) / 16 + 1200)  # for as long as the microphone has words
    page.get_by_role("button", name="Push to talk").press("Enter")
    expect(page.get_by_label("Your message")).to_have_value(re.compile("window", re.I))
    assert not model.requests


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        (
            "navigator.mediaDevices.getUserMedia = () => Promise.reject({name: 'NotAllowedError'})",
            "Allow it",
        ),
        ("Object.defineProperty(navigator, 'mediaDevices', {value: undefined})", "HTTPS"),
    ],
)
def test_a_missing_microphone_says_what_to_do(page, script, advice):
    page.evaluate(script + "; 0")
    button(page, "Call").click()
    expect(page.get_by_role("alert")).to_contain_text(advice)
    expect(page.get_by_label("Your message")).to_be_visible()
    expect(button(page, "Mute")).to_have_attribute("aria-pressed", "true")


@pytest.mark.parametrize("tapped", ["#unblock", "#line"])
def test_a_blocked_player_says_so_and_any_tap_unlocks_it(piper_voices, page, tapped):
    page.evaluate("""() => {
      const allowed = HTMLMediaElement.prototype.play;
      HTMLMediaElement.prototype.play = () => Promise.reject({name: "NotAllowedError"});
      window.allow = () => void (HTMLMediaElement.prototype.play = allowed);
    }""")
    page.get_by_role("button", name="Replay").click()
    expect(button(page, "Tap to hear the voice")).to_be_visible()
    page.evaluate("allow()")
    page.locator(tapped).click()
    state_is(page, "speaking")


def test_a_sample_is_not_played_over_the_reply(piper_voices, page, model):
    button(page, "Mute").click()
    model.will(f"{LONG_SENTENCE} " * 20)
    say(page, "Go on.")
    state_is(page, "speaking")
    button(page, "Menu").click()
    button(page, "Voice").click()
    page.locator("#voice-sheet [data-sentence]").first.click()
    state_is(page, "idle")


def test_a_lost_clip_is_skipped_and_speed_and_volume_apply(piper_voices, page, model):
    page.route("**/clips/*", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Mute").click()
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Voice").click()
    page.get_by_label("Speed").fill("1.5")
    page.get_by_label("Volume").fill("0.5")
    page.keyboard.press("Escape")
    model.will("Lost for good. Heard all the same.")
    say(page, "Hello.")
    until(page, "played.length === 1 && chat.dataset.state === 'idle'")
    assert page.evaluate("[player.playbackRate, player.volume]") == [1.5, 0.5]
