// Painting a waveform's scene. Lengths are in CSS pixels, and colours come from the style sheet.

import { clock } from "./dom.js";

export const MAP_HEIGHT = 16;
const [RULER_HEIGHT, WORDS_HEIGHT, BAR_WIDTH, WORD_GAP] = [20, 28, 2, 4];
const TICK_SECONDS = [0.1, 0.5, 1, 2, 5, 10, 30, 60];
const LEAST_TICK_PIXELS = 64;

export function paint(canvas, scene, cards) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  if (!scene.visible || !scene.peaks) return;
  const context = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  const colours = new Map();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";

  const ink = (name, opacity = 1) => {
    if (!colours.has(name)) colours.set(name, style.getPropertyValue(`--${name}`));
    Object.assign(context, { fillStyle: colours.get(name), globalAlpha: opacity });
    return context;
  };
  const x = (time) => ((time - scene.left) * width) / scene.visible;
  const { moved, selected, isOneItem } = scene;
  const shown = (isOneItem ? [{ ...selected, start: 0, end: scene.seconds }] : scene.entries)
    .map((entry) => (entry.id === moved?.id ? { ...entry, [moved.side]: moved.time } : entry))
    .filter(({ start, end }) => x(end) > 0 && x(start) < width);
  const top = MAP_HEIGHT + RULER_HEIGHT;
  const sheet = { scene, context, ink, x, width, top, bottom: height, waveBottom: height - WORDS_HEIGHT };

  paintMap(sheet);
  context.font = `11px ${style.fontFamily}`;
  paintRuler(sheet);
  context.font = `13px ${style.fontFamily}`;
  for (const entry of shown) {
    if (!isOneItem) paintItem(sheet, entry);
    paintWords(sheet, entry, cards.peek(entry.id)?.pieces ?? [], isOneItem ? selected.start : 0);
  }
  paintWave(sheet, shown);
  ink("ink").fillRect(x(scene.time) - 1, MAP_HEIGHT, 2, height);
  if (moved) ink("ink").fillText(clock(moved.time, 2), x(moved.time) + 8, top + 12);
}

function paintMap({ scene, ink, width }) {
  const at = (time) => (time * width) / scene.seconds;
  ink("rule", 0.5).fillRect(0, 0, width, MAP_HEIGHT);
  for (const { start, end, tone } of scene.entries) {
    ink(tone, 0.8).fillRect(at(start), 5, Math.max(1, at(end - start) - 1), MAP_HEIGHT - 10);
  }
  if (scene.visible < scene.seconds) {
    ink("main", 0.3).fillRect(at(scene.left), 0, Math.max(4, at(scene.visible)), MAP_HEIGHT);
  }
  ink("ink").fillRect(at(scene.time), 0, 1, MAP_HEIGHT);
}

function paintRuler({ scene, ink, x }) {
  const step = TICK_SECONDS.find((seconds) => x(seconds) - x(0) >= LEAST_TICK_PIXELS) ?? TICK_SECONDS.at(-1);
  for (let tick = Math.floor(scene.left / step); tick * step < scene.left + scene.visible; tick++) {
    ink("rule").fillRect(x(tick * step), MAP_HEIGHT, 1, RULER_HEIGHT);
    ink("faint").fillText(clock(tick * step, step < 1 ? 1 : 0), x(tick * step) + 4, MAP_HEIGHT + RULER_HEIGHT / 2);
  }
}

function paintItem({ scene, context, ink, x, top, bottom, waveBottom }, entry) {
  const [left, right] = [x(entry.start), x(entry.end)];
  const isSelected = entry.id === scene.selected?.id;
  ink(entry.tone, isSelected ? 0.2 : 0.09).fillRect(left, top, right - left, bottom - top);
  for (const edge of [left, right - 1]) {
    ink(entry.tone, isSelected ? 1 : 0.5).fillRect(edge, top, 1, bottom - top);
    if (!isSelected) continue;
    context.beginPath();
    context.roundRect(edge - 2.5, (top + waveBottom) / 2 - 16, 6, 32, 3);
    context.fill();
  }
}

/** A word stands where it is said, as far as its neighbours leave room. `origin` is the reel's start in the source. */
function paintWords({ scene, context, ink, x, bottom, waveBottom }, entry, pieces, origin) {
  const right = x(entry.end);
  const widths = pieces.map(({ text }) => context.measureText(text).width + WORD_GAP);
  let free = x(entry.start) + WORD_GAP;
  let needed = widths.reduce((sum, width) => sum + width, 0);
  for (const [place, piece] of pieces.entries()) {
    const left = Math.max(free, Math.min(x(piece.start - origin) || free, right - needed));
    free = left + widths[place];
    needed -= widths[place];
    const isCutShort = free > right + 1;
    const colour = piece.marks.includes("doubtful") ? "doubted" : entry.id === scene.selected?.id ? "ink" : "faint";
    ink(colour).fillText(isCutShort ? "…" : piece.text, left, (waveBottom + bottom) / 2, Math.max(0, right - left));
    if (isCutShort) return;
  }
}

function paintWave({ scene, ink, x, width, top, waveBottom }, shown) {
  const step = (BAR_WIDTH * scene.visible) / width;
  const end = Math.min(scene.seconds, scene.left + scene.visible);
  // Bars keep to a grid in time, so that scrolling does not make them shimmer.
  for (let bar = Math.floor(scene.left / step); bar * step < end; bar++) {
    const time = bar * step;
    const height = Math.max(1, scene.peaks.level(time, time + step) * (waveBottom - top - 8));
    const tone = shown.find(({ start, end }) => start <= time && time < end)?.tone;
    ink(tone ?? "faint", tone ? 0.9 : 0.5).fillRect(x(time), (top + waveBottom - height) / 2, BAR_WIDTH - 0.5, height);
  }
}
