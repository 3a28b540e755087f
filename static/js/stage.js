// The portrait and the backdrop, and the cues that change them.

import { wear } from "./face.js";

const FADE_MS = 300;
const pictures = new Map(Object.entries(JSON.parse(document.getElementById("pictures").textContent)));
const figure = document.querySelector(".figure");
const layers = { scene: document.querySelector(".backdrop"), portrait: figure.querySelector(".portraits") };
const wanted = new Map();

export function playCue(name) {
  if (pictures.has(name)) return show(name);
  delete figure.dataset.motion;
  void figure.offsetWidth; // lets the same motion play twice running
  figure.dataset.motion = name;
}

async function show(name) {
  const picture = pictures.get(name);
  const layer = picture.kind === "scene" ? layers.scene : layers.portrait;
  if ((wanted.get(layer) ?? layer.lastElementChild?.dataset.name) === name) return;
  wanted.set(layer, name);
  const image = new Image();
  image.src = picture.url;
  image.alt = layer.lastElementChild?.alt ?? "";
  image.dataset.name = name;
  image.className = picture.cutout ? "entering cutout" : "entering";
  try {
    await image.decode(); // the old one stays until the new one can be drawn
  } catch {
    return wanted.delete(layer);
  }
  if (wanted.get(layer) !== name) return;
  const old = [...layer.children];
  for (const element of old) element.classList.add("leaving");
  layer.append(image);
  if (layer === layers.portrait) wear(picture);
  setTimeout(() => old.forEach((element) => element.remove()), FADE_MS);
}

// The picture's most colourful parts count for most. The style sheet takes only their hue.
async function takeColours(image) {
  await image.decode();
  const canvas = new OffscreenCanvas(16, 16).getContext("2d");
  canvas.drawImage(image, 0, 0, 16, 16);
  const { data } = canvas.getImageData(0, 0, 16, 16);
  const pixels = Array.from({ length: 256 }, (_, n) => [...data.subarray(4 * n, 4 * n + 3)]);
  const weights = pixels.map((pixel) => (Math.max(...pixel) - Math.min(...pixel)) ** 2);
  const total = weights.reduce((sum, weight) => sum + weight);
  const mean = [0, 1, 2].map((part) => pixels.reduce((sum, pixel, n) => sum + pixel[part] * weights[n], 0) / total);
  if (!(Math.max(...mean) - Math.min(...mean) > 12)) return; // grey has no hue
  const chat = document.getElementById("chat");
  chat.style.setProperty("--tint", `rgb(${mean.join(" ")})`);
  chat.classList.add("tinted");
}

const first = layers.portrait.querySelector("img");
if (first) wear(pictures.get(first.dataset.name));
if (layers.scene.querySelector(".blurred")) takeColours(first).catch(() => {});
