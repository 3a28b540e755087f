// A notice about the story's memory stays dismissed until that trouble has passed.

import { recall, remember } from "./preferences.js";

const next = document.getElementById("next");
const key = `shortfall:${document.getElementById("chat").dataset.id}`;

export function showShortfall(isIdle) {
  const notice = next.querySelector("[data-shortfall]");
  if (notice?.dataset.shortfall === recall(key, "")) notice.remove();
  else if (isIdle) remember(key, null);
}

next.addEventListener("click", ({ target }) => {
  const notice = target.closest(".dismiss")?.closest("[data-shortfall]");
  if (notice) remember(key, notice.dataset.shortfall);
  notice?.remove();
});
showShortfall(false);
