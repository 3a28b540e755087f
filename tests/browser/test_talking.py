"""Chromium with a fake microphone, real Whisper and real Piper."""

import base64
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from engine.hearing.recording import to_wav
from tests.support import sounds
from tests.support.waiting import eventually

from .helpers import last_reply, say, until

# A microphone that plays what the test gives it, when the test says. Chromium's own fake one,
# which the push-to-talk test uses, can only play one file from the moment it opens.
SCRIPTED_MICROPHONE = """
navigator.mediaDevices.getUserMedia = async () => {
  const context = new AudioContext();
  const microphone = context.createMediaStreamDestination();
  const hum = new ConstantSourceNode(context, { offset: 0 });
  hum.connect(microphone);
  hum.start();
  window.utter = async (wav) => {
    const bytes = Uint8Array.from(atob(wav), (char) => char.charCodeAt(0));
    const buffer = await context.decodeAudioData(bytes.buffer);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(microphone);
    source.start();
  };
  return microphone.stream;
};
"""
LONG_SENTENCE = "The keeper before me walked out along the harbour wall every single evening."


def utter(page, samples):
    page.evaluate("wav => utter(wav)", base64.b64encode(to_wav(samples)).decode())


def state_is(page, state):
    expect(page.locator("#chat")).to_have_attribute("data-state", state)


def lines(page):
    return page.locator(".message.user .prose")


@pytest.fixture
def hands_free(hearing_model, page):
    page.evaluate(SCRIPTED_MICROPHONE + "0")
    page.get_by_role("button", name="Mute").click()
    page.get_by_role("button", name="Hands-free").click()
    state_is(page, "listening")
    return page


def test_speech_is_heard_answered_aloud_and_interrupted(hands_free, model, conversation):
    page, interruption = hands_free, sounds.speech("Wait a moment, I have another question.")
    model.will(f"{LONG_SENTENCE} " * 4, "And", model.gate())
    model.will("Ask away.")
    utter(page, sounds.speech("Please tell me about the old house."))
    expect(lines(page)).to_have_text([re.compile("old house", re.I)])
    state_is(page, "speaking")

    utter(page, interruption)
    until(page, "player.paused")
    eventually(model.hung_up.is_set)
    heard = page.evaluate("played.length")
    expect(lines(page).last).to_have_text(re.compile("question", re.I))
    expect(last_reply(page)).to_have_text("Ask away.")
    until(page, f"played.length > {heard}")
    state_is(page, "listening")
    assert page.evaluate("played.length") == heard + 1  # the queued clips were dropped
    reply = conversation.path().get(depth=2)
    assert (reply.text, reply.ending) == (f"{LONG_SENTENCE} " * 4 + "And", "interrupted")


def test_noise_does_not_interrupt_and_its_own_voice_is_not_answered(
    hands_free, model, conversation
):
    page, echo = hands_free, sounds.speech(LONG_SENTENCE)
    model.will(f"{LONG_SENTENCE} " * 4)
    say(page, "Go on.")
    state_is(page, "speaking")
    utter(page, sounds.noise(2))
    until(page, "played.length > 1")
    assert conversation.path().last().ending == ""

    with page.expect_response(lambda response: response.url.endswith("hear/")) as heard:
        utter(page, echo)
    assert "keeper" in heard.value.json()["text"]
    until(page, "chat.dataset.state !== 'thinking'")
    say(page, "Typed.")
    expect(lines(page)).to_have_text(["Go on.", "Typed."])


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
    page.get_by_role("button", name="Hands-free").click()
    expect(page.get_by_role("alert")).to_contain_text(advice)


def test_a_blocked_player_says_so_and_a_tap_unlocks_it(piper_voices, page):
    page.evaluate("""() => {
      const allowed = HTMLMediaElement.prototype.play;
      HTMLMediaElement.prototype.play = () => Promise.reject({name: "NotAllowedError"});
      unblock.addEventListener("pointerdown", () => (HTMLMediaElement.prototype.play = allowed));
    }""")
    page.get_by_role("button", name="Replay").click()
    page.get_by_role("button", name="Tap to hear the voice").click()
    state_is(page, "speaking")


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
