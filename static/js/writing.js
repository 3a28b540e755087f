// Writing a character: hearing the voices, and losing neither a draft nor what is typed over it.

const $ = (id) => document.getElementById(id);
const player = new Audio();

player.addEventListener("error", () => ($("unheard").hidden = false));
addEventListener("click", ({ target }) => {
  const { sample, sentence, language } = target.closest("[data-sentence]")?.dataset ?? {};
  if (!sentence) return;
  player.pause();
  speechSynthesis.cancel();
  $("unheard").hidden = Boolean(sample || speechSynthesis.getVoices().length);
  if (sample) {
    player.src = sample;
    player.play().catch(() => {}); // a failure is the `error` event's, and a second tap is none
  } else {
    speechSynthesis.speak(
      Object.assign(new SpeechSynthesisUtterance(sentence), { lang: language }),
    );
  }
});

const warn = (event) => event.preventDefault();
$("character").addEventListener("submit", () => removeEventListener("beforeunload", warn));
$("words").addEventListener("htmx:oobAfterSwap", () => addEventListener("beforeunload", warn));

// The fields are about to be replaced, so nothing can be typed into them meanwhile.
$("drafting")?.addEventListener("htmx:beforeRequest", () => {
  $("words").inert = $("undrafted").hidden = true;
  $("drafted").replaceChildren();
});
$("drafting")?.addEventListener("htmx:afterRequest", ({ detail }) => {
  $("words").inert = false;
  $("undrafted").hidden = Boolean(detail.successful);
});
