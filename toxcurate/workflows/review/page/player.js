// Plays a reel: a whole source, or one item. The sound is the clock, and the picture follows it.

import { address, request } from "./api.js";
import { report } from "./dialogs.js";
import { clamp, h } from "./dom.js";
import { Picture } from "./picture.js";

const SOUNDS_KEPT = 6;

export const sameReel = (one, other) => JSON.stringify(one?.of) === JSON.stringify(other?.of);

export class Player {
  reel = null;
  #audio = h("audio", { preload: "auto" });
  #picture = new Picture();
  #sounds = new Map(); // by item, a promise of the address of its sound in memory
  #upcoming = [];
  #until = Infinity;
  #loaded = Promise.resolve();
  #frame;
  element = h("div.screen", { hidden: true }, this.#picture.element, this.#audio);

  constructor({ onTick, onEnded }) {
    const audio = this.#audio;
    // Frames stop in a hidden tab, where this event goes on.
    audio.ontimeupdate = () => this.#stopAtEnd();
    audio.onended = onEnded;
    audio.onerror = () => this.#explainFailure();
    const tick = () => {
      this.#stopAtEnd();
      this.#picture.follow(this.reel, audio, this.#upcoming[0]);
      onTick();
      this.#frame = requestAnimationFrame(tick);
    };
    this.#frame = requestAnimationFrame(tick);
  }

  get time() { return this.#audio.currentTime; }
  get seconds() { return this.reel?.seconds ?? (this.#audio.duration || 0); }
  get isPlaying() { return !this.#audio.paused; }
  get speed() { return this.#audio.playbackRate; }
  set speed(rate) { this.#audio.playbackRate = this.#audio.defaultPlaybackRate = rate; }

  load(reel) {
    if (sameReel(reel, this.reel)) return;
    this.reel = reel;
    this.element.hidden = !reel?.has_picture;
    this.#audio.removeAttribute("src");
    this.#audio.load();
    this.#loaded = this.#soundOf(reel).then((url) => {
      if (url && this.reel === reel) this.#audio.src = url;
    }, report);
  }

  /** Fetches these reels ahead, so that they start at once. */
  prepare(reels) {
    this.#upcoming = reels.filter(Boolean);
    for (const reel of this.#upcoming) this.#soundOf(reel).catch(() => {}); // it is tried again in its turn
  }

  /** With `until`, it pauses at that time. */
  async play(until = Infinity) {
    const reel = this.reel;
    if (this.#audio.error) this.#audio.load();
    this.#until = until;
    await this.#loaded;
    // It rejects when the next command overtakes it, and a real failure also fires "error".
    if (reel && this.reel === reel) await this.#audio.play().catch(() => {});
  }

  pause() {
    this.#audio.pause();
  }

  seek(time) {
    this.#until = Infinity;
    this.#audio.currentTime = clamp(time, 0, this.seconds);
  }

  close() {
    cancelAnimationFrame(this.#frame);
    this.load(null);
    this.#picture.close();
    for (const id of this.#sounds.keys()) this.#dropSound(id);
  }

  #stopAtEnd() {
    if (this.time < this.#until) return;
    this.pause();
    this.seek(this.#until);
  }

  /** A source is read range by range. An item is short, and is fetched whole. */
  async #soundOf(reel) {
    const id = reel?.of.item;
    if (!id) return reel && address("media/sound", reel.of);
    const sound = this.#sounds.get(id) ??
      request(address("media/sound", reel.of)).then((response) => response.blob()).then(URL.createObjectURL);
    this.#sounds.delete(id); // to be the newest
    this.#sounds.set(id, sound);
    if (this.#sounds.size > SOUNDS_KEPT) this.#dropSound(this.#sounds.keys().next().value);
    return sound.catch((error) => {
      this.#sounds.delete(id);
      if (this.reel === reel) this.reel = null;
      throw error;
    });
  }

  #dropSound(id) {
    this.#sounds.get(id).then(URL.revokeObjectURL, () => {});
    this.#sounds.delete(id);
  }

  /** A media element does not pass on the server's message, so the same sound is asked for again. */
  async #explainFailure() {
    const failure = await request(this.#audio.src, { headers: { Range: "bytes=0-99" } }).catch((error) => error);
    report(failure instanceof Error ? failure : new Error("The sound broke off. Press Play to try again."));
  }
}
