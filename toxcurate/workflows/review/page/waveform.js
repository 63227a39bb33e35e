// The waveform with the items on it, below a map of the whole reel. Drag an edge to move it, elsewhere to scroll.

import { clamp, h } from "./dom.js";
import { paint, MAP_HEIGHT } from "./waveform_painting.js";
import { Peaks } from "./peaks.js";

const VISIBLE_SECONDS = { least: 2, most: 180 };
const PIXELS_PER_SECOND = 60; // at first
const GRIP_PIXELS = { mouse: 6, touch: 16 };
const DRAG_PIXELS = 4; // a shorter move is a click
const SHORTEST_ITEM_SECONDS = 0.1;

export class Waveform {
  element = h("canvas.waveform", { role: "img", "aria-label": "Waveform" });
  /** All that is painted. `left` and `visible` are the stretch on screen, and `moved` is an edge being dragged. */
  #scene = { entries: [], seconds: 0, left: 0, visible: 0, time: 0, selected: null, moved: null, peaks: null };
  #isStale = true;
  #press = null;
  #isClicked = false; // the time was set by a click, under which the view must stay still

  constructor(cards, { onSeek, onMoveEdge }) {
    Object.assign(this, { cards, onSeek, onMoveEdge });
    const canvas = this.element;
    new ResizeObserver(() => this.update()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.update());
    canvas.onpointerdown = (event) => this.#down(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = (event) => this.#up(event);
    canvas.onpointercancel = () => this.update({ moved: (this.#press = null) });
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  update(changes = {}) {
    Object.assign(this.#scene, changes);
    this.#isStale = true;
  }

  load(reel) {
    const peaks = reel && new Peaks(reel, () => this.update());
    this.update({ peaks, isOneItem: Boolean(reel?.of.item), left: 0, visible: 0, seconds: 0 });
  }

  /** Call it at each frame. The view follows the time when that changes. */
  tick(time, seconds) {
    const scene = this.#scene;
    const width = this.element.clientWidth;
    if (width && seconds !== scene.seconds) {
      const visible = scene.isOneItem ? seconds : Math.min(seconds, width / PIXELS_PER_SECOND);
      this.update({ seconds, visible: Math.min(visible, VISIBLE_SECONDS.most) });
    }
    if (time !== scene.time) {
      const isOutside = time < scene.left || time > scene.left + 0.92 * scene.visible;
      if (isOutside && !this.#press && !this.#isClicked) this.#scroll(time - 0.15 * scene.visible);
      this.#isClicked = false;
      this.update({ time });
    }
    if (!this.#isStale || !width) return;
    this.#isStale = false;
    paint(this.element, scene, this.cards);
  }

  zoom(factor, around = this.#scene.time) {
    const { left, visible, seconds } = this.#scene;
    const zoomed = Math.min(seconds, clamp(visible * factor, VISIBLE_SECONDS.least, VISIBLE_SECONDS.most));
    this.update({ visible: zoomed });
    this.#scroll(around - ((around - left) * zoomed) / (visible || 1));
  }

  #scroll(left) {
    this.update({ left: clamp(left, 0, this.#scene.seconds - this.#scene.visible) });
  }

  #secondsIn(pixels) {
    return (pixels * this.#scene.visible) / this.element.clientWidth;
  }

  #timeAt(event) {
    return clamp(this.#scene.left + this.#secondsIn(event.offsetX), 0, this.#scene.seconds);
  }

  /** The nearest edge within reach. Where two items meet, the one under the pointer has it. */
  #edgeAt(event) {
    const time = this.#timeAt(event);
    const reach = this.#secondsIn(GRIP_PIXELS[event.pointerType] ?? GRIP_PIXELS.mouse);
    const distance = ({ entry, side }) =>
      Math.abs(entry[side] - time) + (entry.start <= time && time <= entry.end ? 0 : 1e-6);
    // A finger that lands on some edge more likely means to scroll, so it moves only the selected item's.
    return this.#scene.entries
      .filter(({ id }) => event.pointerType !== "touch" || id === this.#scene.selected?.id)
      .flatMap((entry) => [{ entry, side: "start" }, { entry, side: "end" }])
      .filter((edge) => distance(edge) <= reach)
      .sort((one, other) => distance(one) - distance(other))[0];
  }

  #down(event) {
    if (event.button !== 0) return;
    this.element.setPointerCapture(event.pointerId);
    const isOnMap = event.offsetY < MAP_HEIGHT;
    this.#press = { x: event.offsetX, left: this.#scene.left, isOnMap, edge: !isOnMap && this.#edgeAt(event) };
    if (isOnMap) this.#move(event);
  }

  #move(event) {
    const press = this.#press;
    const { seconds, visible } = this.#scene;
    if (!press) {
      this.element.classList.toggle("on-edge", event.offsetY >= MAP_HEIGHT && Boolean(this.#edgeAt(event)));
    } else if (press.isOnMap) {
      this.#scroll((seconds * event.offsetX) / this.element.clientWidth - visible / 2);
    } else if ((press.isDrag ||= Math.abs(event.offsetX - press.x) >= DRAG_PIXELS)) {
      const shift = this.#secondsIn(event.offsetX - press.x);
      if (!press.edge) return this.#scroll(press.left - shift);
      const { entry, side } = press.edge;
      const limits =
        side === "start" ? [0, entry.end - SHORTEST_ITEM_SECONDS] : [entry.start + SHORTEST_ITEM_SECONDS, seconds];
      this.update({ moved: { id: entry.id, side, time: clamp(entry[side] + shift, ...limits) } });
    }
  }

  async #up(event) {
    const [press, { moved, seconds }] = [this.#press, this.#scene];
    this.#press = null;
    if (press && moved) {
      await this.onMoveEdge(press.edge.entry, moved.side, moved.time);
      this.update({ moved: null });
    } else if (press && !press.isDrag) {
      this.#isClicked = true;
      this.onSeek(press.isOnMap ? (seconds * event.offsetX) / this.element.clientWidth : this.#timeAt(event));
    }
  }

  #wheel(event) {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(clamp(event.deltaY, -30, 30) / 100), this.#timeAt(event));
    else this.#scroll(this.#scene.left + this.#secondsIn(event.deltaX + event.deltaY));
  }
}
