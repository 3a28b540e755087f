// The panel of what a story tracks. On a phone it is one row, which scrolls to what has changed.

const panel = document.getElementById("tracked");
let shown = null;

export function showTracked(html) {
  if (html === shown) return;
  shown = html;
  htmx.swap(panel, html, { swapStyle: "innerHTML" });
  const change = panel.querySelector(".changed");
  if (change) change.parentElement.scrollLeft = change.offsetLeft - 16;
}
