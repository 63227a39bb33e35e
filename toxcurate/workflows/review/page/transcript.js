// The list of items. Rows are filled in only while they are near the screen, so thousands cost little.

import { clock, fill, h } from "./dom.js";

const MARKS = { doubtful: "The transcriber doubts this word", suspected: "In the lexicon, or sounds as if it is" };

export const flagChip = (flag, ...more) =>
  h(`span.chip.${flag.holds ? "held" : flag.doubts ? "doubted" : ""}`, {}, flag.name.replaceAll("_", " "), more);

/** Those that go against the label, if one is given, stand out. */
export const classChips = (classes, label) =>
  classes.map(({ task, title, tone }) => {
    const differs = label?.classes.some((settled) => settled.task === task && settled.title !== title);
    return h(`span.chip.${tone}.${differs ? "differs" : ""}`, { title: task }, title);
  });

export class Transcript {
  element = h("ol.transcript.card", { "aria-label": "Items" });
  #rows = new Map();
  #inView = new Set();
  #observer = new IntersectionObserver((changes) => this.#noteScrolling(changes), {
    root: this.element, rootMargin: "400px",
  });
  #selected;
  #spoken;

  /** `onPick` gets an item's id, and the word that was clicked if there was one. */
  constructor(cards, { showsSources, onPick, onEdit }) {
    Object.assign(this, { cards, showsSources });
    this.element.onclick = ({ target }) => {
      const row = target.closest("li");
      if (row && getSelection().isCollapsed) onPick(row.dataset.id, target.piece);
    };
    this.element.ondblclick = ({ target }) => target.closest("li") && onEdit(target.piece);
  }

  show(entries) {
    const before = this.#rows;
    this.#rows = new Map(entries.map(({ id }) => [id, before.get(id) ?? h("li", { "data-id": id })]));
    for (const [id, row] of before) {
      if (this.#rows.has(id)) continue;
      this.#observer.unobserve(row);
      this.#inView.delete(id);
      row.remove();
    }
    let next = this.element.firstChild; // rows that stay are not moved, so the scroll position holds
    for (const { id, tone } of entries) {
      const row = this.#rows.get(id);
      row.dataset.tone = tone;
      if (row === next) next = row.nextSibling;
      else this.element.insertBefore(row, next);
      this.#observer.observe(row);
    }
    this.draw(this.#inView);
  }

  draw(ids) {
    for (const id of ids) {
      const card = this.#inView.has(id) ? this.cards.peek(id) : undefined;
      const row = this.#rows.get(id);
      if (card === undefined || row.card === card) continue;
      row.card = card;
      row.classList.toggle("replaced", !card || card.replaced);
      fill(row, card ? this.#content(card) : h("p", {}, "This item is no longer here."));
    }
  }

  select(id, scrolls) {
    this.#selected?.removeAttribute("aria-current");
    this.#selected = this.#rows.get(id);
    if (!this.#selected) return;
    this.#selected.setAttribute("aria-current", "true");
    // Not scrollIntoView, which on a phone would move the whole page.
    const [row, list] = [this.#selected, this.element];
    const isComfortable = row.offsetTop >= list.scrollTop &&
      row.offsetTop + 2 * row.offsetHeight <= list.scrollTop + list.clientHeight;
    if (scrolls && !isComfortable) list.scrollTop = row.offsetTop - list.clientHeight / 3;
  }

  /** Marks the word that is being said, at this time in the source. */
  follow(time) {
    const words = this.#selected?.querySelectorAll(".word") ?? [];
    const spoken = [...words].find(({ piece }) => piece.start <= time && time < piece.end);
    if (spoken === this.#spoken) return;
    this.#spoken?.classList.remove("spoken");
    spoken?.classList.add("spoken");
    this.#spoken = spoken;
  }

  close() {
    this.#observer.disconnect();
  }

  #noteScrolling(changes) {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting && this.#rows.has(target.dataset.id)) this.#inView.add(target.dataset.id);
      else this.#inView.delete(target.dataset.id);
    }
    this.draw(this.#inView);
  }

  #content(card) {
    const words = card.pieces.map((piece) => {
      const hints = [...piece.marks.map((mark) => MARKS[mark]), ...piece.sounds_like].filter(Boolean);
      return [piece.space, h(`span.word.${piece.marks.join(".")}`, { piece, title: hints.join(": ") }, piece.text)];
    });
    const notes = [
      this.showsSources && h("span.from", { dir: "auto" }, card.title),
      card.replaced && h("span.chip", {}, "replaced"),
      card.text !== card.raw_text && h("span.chip", {}, "corrected"),
      ...card.flags.map((flag) => flagChip(flag)),
      ...classChips(card.label?.classes ?? []),
    ].filter(Boolean);
    return [
      card.start !== null && h("time", {}, clock(Math.floor(card.start))),
      h("div", {},
        h("p.said", { dir: "auto" }, words.length ? words : h("i", {}, "No text")),
        notes.length > 0 && h("p.chips", {}, notes)),
    ];
  }
}
