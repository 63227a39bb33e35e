// Items' cards, fetched in batches as they come into view.

import { get } from "./api.js";

const CARDS_AT_ONCE = 40;

export class Cards {
  #loading = new Map(); // by id, a promise of the card as the workspace has it now
  #known = new Map(); // by id, the latest card, which may be out of date. Null: the item is gone
  #batch = null;

  constructor(search, onLoad) {
    Object.assign(this, { search, onLoad });
  }

  /** The card if it has come. It is fetched if it is missing or out of date, and `onLoad` is then called. */
  peek(id) {
    this.load(id).catch(() => {}); // the banner says when the server is away
    return this.#known.get(id);
  }

  load(id) {
    if (!this.#loading.has(id)) {
      if (!this.#batch || this.#batch.ids.length === CARDS_AT_ONCE) this.#batch = this.#newBatch();
      this.#batch.ids.push(id);
      this.#loading.set(id, this.#batch.done.then(() => this.#known.get(id)));
    }
    return this.#loading.get(id);
  }

  expire() {
    this.#loading.clear();
  }

  #newBatch() {
    const ids = [];
    // It sets out once the code that is running has asked for all that it needs.
    const done = Promise.resolve().then(async () => {
      this.#batch = null;
      const cards = await get("cards", { ids: ids.join(" "), search: this.search ?? "" }).catch((error) => {
        for (const id of ids) this.#loading.delete(id);
        throw error;
      });
      for (const id of ids) this.#known.set(id, cards.find((card) => card.id === id) ?? null);
      this.onLoad(ids);
    });
    return { ids, done };
  }
}
