// A notice about what the model lacks stays dismissed until that trouble has passed or changed.

import { recall, remember } from "./preferences.js";

const chat = document.getElementById("chat");
const keyOf = (about = "memory") => `shortfall:${about}:${chat.dataset.id}`;

export function showShortfall(isIdle) {
  if (isIdle && !chat.querySelector("#next [data-shortfall]:not([data-about])")) remember(keyOf(), null);
  for (const notice of chat.querySelectorAll("[data-shortfall]")) {
    if (notice.dataset.shortfall === recall(keyOf(notice.dataset.about), "")) notice.remove();
  }
}

chat.addEventListener("click", ({ target }) => {
  const notice = target.closest(".dismiss")?.closest("[data-shortfall]");
  if (notice) remember(keyOf(notice.dataset.about), notice.dataset.shortfall);
  notice?.remove();
});
showShortfall(false);
