// What every form on the site does about people's habits.

// A second click would land on whatever the first had put there, even on the next page.
addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("button, [type=submit]");
    if (event.detail < 2 || !button || button.closest("[data-repeats]")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// The server acts once on each showing of a form, and these forms are shown again.
function renew(within) {
  for (const name of within.querySelectorAll("input[name=once]")) name.value += ".";
}
addEventListener("pageshow", ({ persisted }) => persisted && renew(document));
addEventListener("submit", ({ target: form }) => {
  if (form.target === "_blank") setTimeout(renew, 1000, form);
});

// Refused here, an upload that is too large costs no wait, and the form keeps what was typed.
const limits = JSON.parse(document.getElementById("upload-limits").textContent);
const refusal = Object.assign(document.createElement("p"), {
  className: "notice error errornote",
  role: "alert",
});
addEventListener(
  "submit",
  (event) => {
    const form = event.target;
    const files = [...form.querySelectorAll("[type=file]")].flatMap((input) => [...input.files]);
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    if (files.length <= limits.files && bytes <= limits.bytes) return refusal.remove();
    event.preventDefault();
    refusal.textContent = files.length > limits.files ? limits.tooMany : limits.tooLarge;
    form.prepend(refusal);
    refusal.scrollIntoView({ block: "center" });
  },
  { capture: true },
);
