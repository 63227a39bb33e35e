// The selected item: its text, ready to be corrected, its flags, and what each annotator said.

import { clock, fill, h, link } from "./dom.js";
import { correct, drafts, listUnsaved, removeFlags } from "./edits.js";
import { classChips, flagChip } from "./transcript.js";

const OUTCOMES = { "bad-clip": "Bad clip", skipped: "Skipped", invalid: "Invalid answer" };
const ROLES = { adjudication: "expert", gold: "gold check", repeat: "repeat", transcript: "transcript" };

export class Inspector {
  #box = h("textarea.said", { dir: "auto", rows: 2, spellcheck: false, "aria-label": "Transcript" });
  #heading = h("p.heading");
  #details = h("div.details");
  #card;

  constructor(cards, { showsSources, actions, onEditing }) {
    Object.assign(this, { cards, showsSources });
    this.element = h("section.inspector.card", { hidden: true }, this.#heading, this.#box, actions, this.#details);
    const box = this.#box;
    box.onfocus = onEditing;
    box.oninput = () => this.#noteDraft();
    box.onblur = () => this.#save();
    box.onkeydown = (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
      if (event.key === "Escape") drafts.delete(this.#card.id);
      else this.#noteDraft();
      listUnsaved();
      box.blur();
      this.show(this.#card);
    };
  }

  get isEditing() {
    return document.activeElement === this.#box;
  }

  /** Puts the cursor in the text, and selects the word if one is given. */
  edit(piece) {
    if (!this.#card) return;
    const box = this.#box;
    box.focus();
    // The words' places are those of the stored text, and the box may hold a newer one.
    if (!piece || drafts.has(this.#card.id)) return box.setSelectionRange(box.value.length, box.value.length);
    const before = this.#card.pieces.slice(0, this.#card.pieces.indexOf(piece));
    const start = before.map(({ space, text }) => space + text).join("").length + piece.space.length;
    box.setSelectionRange(start, start + piece.text.length);
  }

  show(card) {
    if (card?.id !== this.#card?.id && this.isEditing) {
      this.#box.blur();
      dispatchEvent(new Event("interrupted"));
    }
    this.#card = card;
    this.element.hidden = !card;
    if (!card) return;
    const draft = drafts.get(card.id);
    const text = draft?.text ?? card.text;
    if (this.#box.value !== text) this.#box.value = text;
    this.#box.classList.toggle("unsaved", Boolean(draft));
    fill(this.#heading,
      this.showsSources && h("a", { dir: "auto", href: link({ source: card.source, item: card.id }) }, card.title),
      card.end !== null && h("span", {}, `${clock(card.start ?? 0, 2)} to ${clock(card.end, 2)}`),
      card.confidence !== null && h("span", {}, `${Math.round(100 * card.confidence)}% confident`),
      draft?.failed ? h("strong", {}, "Not saved: press Enter in the text to try again") : h("code", {}, card.id));
    fill(this.#details, this.#flags(card), this.#firstHeard(card), this.#votes(card));
  }

  #noteDraft() {
    const { id, source, text } = this.#card;
    drafts.set(id, { source, seen: drafts.get(id)?.seen ?? text, text: this.#box.value });
    this.#box.classList.add("unsaved");
  }

  async #save() {
    const id = this.#card?.id;
    if (!drafts.has(id) || drafts.get(id).failed) return;
    await correct(this.cards, id);
    if (this.#card?.id === id) this.show(this.cards.peek(id));
  }

  #flags(card) {
    const remove = ({ name }) => h("button", {
      "aria-label": `Remove ${name}`, onclick: () => removeFlags(this.cards, card, (flag) => flag.name === name),
    }, "×");
    const chips = [
      ...card.flags.map((flag) => flagChip(flag, remove(flag))),
      ...card.suspected.map((word) => h("span.chip.found", {}, `suspected: ${word}`)),
    ];
    return chips.length > 0 && h("p.chips", {}, chips);
  }

  #firstHeard(card) {
    return card.raw_text && card.raw_text !== card.text && this.#otherText("First heard as", card.raw_text);
  }

  /** A text other than the item's, which one click makes its own. */
  #otherText(label, text) {
    const use = () => {
      this.#box.value = text;
      this.#noteDraft();
      this.#save();
    };
    return h("p.other", {},
      h("span", {}, h("small", {}, label), " ", h("bdi", {}, text)),
      text !== this.#card.text && h("button", { onclick: use }, "Use this"));
  }

  #votes({ label, answers, needs_expert }) {
    if (!label && !answers.length) return null;
    const row = (name, note, ...content) => [h("dt", {}, name, note && h("small", {}, note)), h("dd", {}, content)];
    // An imported label may have its counts of votes, and no annotators' answers.
    const counts = !answers.length && Object.entries(label.votes).map(([task, votes]) =>
      h("p", {}, h("small", {}, `${task}: ${Object.entries(votes).map(([name, n]) => `${name} ${n}`).join(", ")}`)));
    return h("dl.votes", {},
      row("Label", label?.method,
        h("p.chips", {}, label ? classChips(label.classes) : h("span.chip", {}, "not settled"),
          needs_expert && h("span.chip.doubted", {}, needs_expert)),
        ...(counts || [])),
      answers.map((answer) => row(answer.annotator, ROLES[answer.reason],
        h("p.chips", {}, classChips(answer.classes, label), OUTCOMES[answer.outcome]),
        answer.rationale && h("p", { dir: "auto" }, answer.rationale),
        answer.text && this.#otherText("Proposed", answer.text))));
  }
}
