// Joins the chat page's parts to its socket. The frames are listed in docs/architecture.md.

import { Composer } from "./composer.js";
import { Director } from "./directing.js";
import * as log from "./log.js";
import { explain, hasEnded, notify, showShortfall } from "./notice.js";
import { prefer, preferences } from "./preferences.js";
import { hasTyping } from "./sheet.js";
import { ChatSocket, Commands, socketUrl } from "./socket.js";
import { playCue } from "./stage.js";
import { Talk } from "./talk.js";
import { Voice } from "./voice.js";

const DOUBLE_TAP_MS = 500;
const $ = (id) => document.getElementById(id);
const chat = $("chat");
let streaming = null; // the id of the reply that is arriving
let offline = false;
let isGoingOn = false; // asked for, and not yet begun
let finalStage = [];
let nextHtml = null;
let sendPressedAt = -Infinity;
let unsentSpeech = ""; // heard while a turn was still ending
let scene = null; // loaded only for a story that is one
let heardUntil = null; // of a reply that was spoken over

const voice = new Voice(() => {
  if (!voice.isActive && !streaming) finalStage.forEach(playCue);
  showState();
});
const composer = new Composer(chat.dataset.id, (line) => {
  command({ type: "send", ...line });
  talk.call?.lineSent();
  if (offline) explain("waiting", "", "offline");
  log.followEnd();
});
const director = new Director(chat.dataset.id, direct);
const talk = new Talk({
  voice,
  changed: showState,
  interrupt,
  said,
  dictated: ({ text, doubtful }) => (preferences.review || doubtful ? composer.offer(text) : said(text)),
  dialled: () => {
    setMuted(false);
    showState();
  },
  hungUp: (unsent) => {
    if (voice.isActive) command({ type: "hush" });
    if (unsent) composer.offer(unsent);
    showState();
  },
});
const address = () => socketUrl("socket/", { revision: chat.dataset.revision, speak: preferences.muted ? "" : "1" });
const socket = new ChatSocket(address, {
  snapshot,
  html: ({ html }) => {
    log.replaceReply(html);
    voice.highlightAgain();
  },
  text: ({ html }) => log.extendReply(html),
  cue: ({ name }) => voice.isActive || playCue(name), // aloud, it waits for its sentence
  accepted: ({ id }) => {
    composer.accepted(id);
    director.replyBegan();
  },
  ghostwritten: ({ text }) => {
    if (director.ghostwritten() && text) composer.offer(text);
    showState();
  },
  refused: ({ id, reason, until }) => {
    composer.refused(id);
    if (!voice.isActive) scene?.stopTalking();
    // The reply may have ended while the refusal was on its way.
    notify(reason, until === "reply" && !streaming ? 3 : (until ?? (id && "typing")));
    showState();
  },
  speech: ({ message }) => preferences.muted || voice.begin(message),
  clip: (clip) => voice.add(clip),
  speech_end: () => voice.end(),
  speech_cancelled: () => voice.stop(),
  shutOut: () => (hasTyping() ? explain("expired") : location.reload()),
  heard: () => commands.heard(),
  offline: () => {
    offline = true;
    scene?.stopTalking();
    commands.lost();
    director.lostConnection();
    voice.end();
    showState();
  },
});

const commands = new Commands(socket);

function snapshot(frame) {
  const finished = frame.streaming === streaming ? null : streaming;
  if (isGoingOn && frame.streaming) director.replyBegan();
  isGoingOn &&= !frame.streaming;
  chat.dataset.revision = frame.revision;
  ({ streaming, stage: finalStage } = frame);
  commands.reconnected(chat.dataset.revision);
  if (!streaming) hasEnded("reply");
  offline = false;
  chat.dataset.connected = "";
  if (!composer.pending) hasEnded("line");
  log.applySnapshot(frame);
  voice.highlightAgain();
  if (frame.next !== nextHtml) {
    htmx.swap($("next"), (nextHtml = frame.next), { swapStyle: "innerHTML" });
    showShortfall(!streaming);
  }
  log.showTracked(frame.tracked);
  if (frame.cast) showCast(frame.cast);
  if (!chat.querySelector("[data-closed]")) hasEnded("open");
  else talk.call?.hangUp();
  if (!streaming && !voice.isActive) finalStage.forEach(playCue);
  // Announced whole, so that a screen reader does not read it token by token.
  if (finished) $("announcer").textContent = log.proseOf(finished)?.textContent ?? "";
  speakGreetingOnce();
  sendSpeech();
  showState();
}

async function showCast(html) {
  const hasFailed = Boolean($("next").querySelector(".error"));
  const { Scene } = await import("./scene.js");
  scene ??= new Scene(direct);
  scene.show(html, hasFailed);
}

function direct(fields) {
  log.followEnd();
  return command(fields);
}

function interrupt() {
  const message = streaming ?? voice.messageId;
  if (!message) return;
  if (voice.messageId === message && log.proseOf(message)?.textContent.trim()) heardUntil = voice.heardSoFar;
  command({ type: "interrupt", message });
}

function said(text) {
  unsentSpeech = `${unsentSpeech} ${text}`.trim();
  sendSpeech();
}

function sendSpeech() {
  if (!streaming && !composer.pending && composer.say(unsentSpeech)) unsentSpeech = "";
}

function speakGreetingOnce() {
  const { greeting } = chat.dataset;
  const isFresh = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  delete chat.dataset.greeting;
  if (greeting && isFresh && !preferences.muted) command({ type: "replay", message: Number(greeting) });
}

function command({ wish, cast, isRetry, ...fields }) {
  notify("");
  if (!["suggest", "ghostwrite"].includes(fields.type)) voice.stop();
  isGoingOn = fields.type === "go_on";
  const wishes = { speak: !preferences.muted, actions: preferences.actions, call: Boolean(talk.call) };
  if (fields.type === "send") wishes.heard = heardUntil;
  if (!["interrupt", "hush", "suggest"].includes(fields.type)) heardUntil = null;
  const nudge = director.wishFor({ type: fields.type, wish, isRetry });
  const staging = scene?.wishFor({ ...fields, cast, isRetry });
  const isSent = commands.send({ ...wishes, ...nudge, ...staging, ...fields }, chat.dataset.revision);
  showState();
  return isSent;
}

function currentState() {
  if (offline) return "offline";
  const microphone = talk.call?.state ?? talk.recorderState;
  if (microphone) return microphone;
  if (voice.isSounding) return "speaking";
  if (streaming || composer.pending || voice.isActive || unsentSpeech) return "thinking";
  return talk.call?.restingState ?? "idle";
}

function showState() {
  chat.dataset.state = currentState();
  talk.show();
  scene?.quiet(["idle", "waiting", "muted"].includes(chat.dataset.state));
  chat.classList.toggle("busy", Boolean(streaming));
  $("stop").hidden = !(streaming || (voice.isActive && !composer.draft));
  $("send").hidden = !$("stop").hidden;
}

function setMuted(muted) {
  prefer("muted", muted);
  $("mute").setAttribute("aria-pressed", muted);
  if (muted && voice.isActive) command({ type: "hush" });
}

chat.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches(".bubble")) composer.say(button.value);
  else if (button?.matches("[data-draft]")) composer.offer(button.previousElementSibling.value);
  else if (button?.dataset.resend) {
    if (composer.say(button.form.text.value, Number(button.dataset.resend))) $("sheet").close();
  } else if (button?.dataset.command) {
    const type = button.dataset.command;
    if (type === "replay") setMuted(false);
    const message = Number(button.closest("[data-id]:not(#chat)")?.dataset.id) || null;
    command({ type, message, isRetry: "retry" in button.dataset });
  } else if (button?.matches("[data-to-end]")) log.followEnd();
  else if (button?.dataset.sentence && voice.isActive) command({ type: "hush" }); // a voice's sample
  showState();
});
addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open], :popover-open")) return; // keys are for what is in front
  const digit = /^Digit([1-3])$/.exec(event.code);
  if (digit && event.altKey && !event.ctrlKey) {
    const bubble = document.querySelectorAll(".bubble")[digit[1] - 1];
    if (bubble) event.preventDefault();
    bubble?.click();
  } else if (event.key === "Escape" && !event.isComposing) {
    if (streaming || voice.isActive || composer.pending) command({ type: "stop" });
    else if ($("notice").hidden) talk.call?.hangUp();
    else notify("");
  }
});
document.addEventListener("voice:missing", () => explain("no-voice"), { once: true });
$("line").addEventListener("input", () => {
  hasEnded("typing");
  showState();
});
// Stop takes Send's place, and not every phone counts a second tap as a double click.
$("send").addEventListener("click", () => (sendPressedAt = Date.now()));
$("stop").addEventListener("click", () => {
  if (Date.now() - sendPressedAt > DOUBLE_TAP_MS) command({ type: "stop" });
});
$("voice-sheet").addEventListener("htmx:afterSwap", () => import("./voice_samples.js"));
$("mute").addEventListener("click", () => setMuted(!preferences.muted));
setMuted(preferences.muted);
