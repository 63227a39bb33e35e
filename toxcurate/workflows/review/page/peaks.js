// How loud a reel is at each moment, fetched a piece at a time as the waveform comes to it.

import { address, request } from "./api.js";

const PIECE_SECONDS = 30; // these two as in media.py
const PER_SECOND = 100;
const PIECE_LENGTH = PIECE_SECONDS * PER_SECOND;
const RETRY_MILLISECONDS = 5000;

export class Peaks {
  #pieces = new Map();
  #loudest = 40; // so that near silence is not drawn at full height
  #isFetching = false;

  constructor(reel, onLoad) {
    Object.assign(this, { reel, onLoad });
  }

  /** Of the loudest moment between two times, from 0 to 1. It is 0 until its piece has come. */
  level(start, end) {
    const first = Math.floor(start * PER_SECOND);
    const piece = Math.floor(first / PIECE_LENGTH);
    const values = this.#pieces.get(piece) ?? this.#fetch(piece);
    const from = first - piece * PIECE_LENGTH;
    const loudest = Math.max(0, ...values.slice(from, from + Math.ceil((end - start) * PER_SECOND)));
    return (loudest / this.#loudest) ** 1.5;
  }

  #fetch(piece) {
    if (!this.#isFetching) {
      this.#isFetching = true;
      const done = () => {
        this.#isFetching = false;
        this.onLoad();
      };
      request(address("media/peaks", { ...this.reel.of, piece }))
        .then(async (response) => {
          const values = new Uint8Array(await response.arrayBuffer());
          this.#pieces.set(piece, values);
          this.#loudest = Math.max(this.#loudest, ...values);
        })
        .then(done, () => setTimeout(done, RETRY_MILLISECONDS));
    }
    return [];
  }
}
