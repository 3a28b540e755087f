// The panel of what a story tracks. On a phone it is one row, with what has changed first.

const panel = document.getElementById("tracked");
let shown = null;

export function showTracked(html) {
  if (html === shown) return;
  shown = html;
  htmx.swap(panel, html, { swapStyle: "innerHTML" });
}
