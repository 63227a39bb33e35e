// The picture, which the server encodes a piece at a time. A late piece never holds up the sound.

import { address, request } from "./api.js";
import { h } from "./dom.js";

const PIECE_SECONDS = 4; // as in media.py
const PIECES_KEPT = 8;
const DRIFT_SECONDS = { playing: 0.15, paused: 0.02 };
const RETRY_MILLISECONDS = 5000;

export class Picture {
  element = h("div.picture");
  #pieces = new Map(); // by address, a video element. Null while it cannot be had
  #isFetching = false;
  #shown;

  /** Call it at each frame. `upcoming` is the reel that will play next. */
  follow(reel, audio, upcoming) {
    const piece = Math.floor(Math.min(audio.currentTime, audio.duration - 0.01 || 0) / PIECE_SECONDS);
    const url = (of, piece) => of?.has_picture && address("media/picture", { ...of.of, piece });
    const hasMore = (piece + 1) * PIECE_SECONDS < audio.duration - 0.01;
    const wanted = [url(reel, piece), hasMore && url(reel, piece + 1), url(upcoming, 0)];
    this.#fetch(wanted.find((url) => url && !this.#pieces.has(url)));

    const video = this.#pieces.get(wanted[0]);
    const isReady = video?.readyState >= video?.HAVE_METADATA;
    this.element.classList.toggle("late", !isReady);
    if (!isReady) return this.#shown?.pause();
    if (video !== this.#shown) {
      this.#shown?.pause();
      this.element.replaceChildren((this.#shown = video));
    }
    const time = Math.min(audio.currentTime - piece * PIECE_SECONDS, video.duration);
    const allowed = DRIFT_SECONDS[audio.paused ? "paused" : "playing"];
    if (!video.seeking && Math.abs(video.currentTime - time) > allowed) video.currentTime = time;
    video.playbackRate = audio.playbackRate;
    if (audio.paused) video.pause();
    else if (video.paused && !video.ended) video.play().catch(() => {}); // overtaken by a pause
  }

  close() {
    for (const url of this.#pieces.keys()) this.#drop(url);
  }

  /** One at a time, so that skipping through items does not bury the server. */
  async #fetch(url) {
    if (!url || this.#isFetching) return;
    this.#isFetching = true;
    try {
      const src = URL.createObjectURL(await (await request(url)).blob());
      this.#pieces.set(url, h("video", { src, muted: true, playsInline: true, preload: "auto" }));
      this.element.title = "";
    } catch (error) {
      this.element.title = error.message;
      this.#pieces.set(url, null);
      setTimeout(() => this.#drop(url), RETRY_MILLISECONDS);
    }
    if (this.#pieces.size > PIECES_KEPT) this.#drop(this.#pieces.keys().next().value);
    this.#isFetching = false;
  }

  #drop(url) {
    URL.revokeObjectURL(this.#pieces.get(url)?.src);
    this.#pieces.delete(url);
  }
}
