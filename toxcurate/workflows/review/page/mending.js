// Mending one mis-heard word everywhere, with a preview of every text that would change.

import { get } from "./api.js";
import { ask, field } from "./dialogs.js";
import { counted, fill, h, number } from "./dom.js";
import { correctMany } from "./edits.js";

const TYPING_MILLISECONDS = 200;

const mended = (row) =>
  row.places.map((place) => place.before + (place.ticked ? place.new : place.old)).join("") + row.rest;

export async function mendWord(word = "") {
  const [wrong, right] = [field("Heard as", { value: word }), field("Should be", { autofocus: Boolean(word) })];
  const [note, list] = [h("p", { role: "status" }), h("ul.preview")];
  const agree = h("button.primary", { value: "yes" });
  let rows = [];
  let timer;

  const chosen = () => rows.filter((row) => row.places.some((place) => place.ticked));
  const count = () => Object.assign(agree, {
    textContent: `Mend ${counted(chosen().length, "item")}`, disabled: !chosen().length,
  });
  const choice = (place) => {
    const tick = (event) => {
      place.ticked = event.target.checked;
      count();
    };
    place.ticked = place.exact;
    return h("label", {},
      h("input", { type: "checkbox", checked: place.exact, onchange: tick }),
      h("del", {}, place.old), h("ins", {}, place.new));
  };
  const line = (row) =>
    h("li.said", { dir: "auto" }, row.places.map((place) => [place.before, choice(place)]), row.rest);
  const show = (found, message) => {
    rows = found;
    note.textContent = message;
    fill(list, rows.map(line));
    count();
  };

  async function preview() {
    const mine = timer;
    const reply = await get("replacements", { word: wrong.control.value, by: right.control.value })
      .catch((error) => ({ rows: [], error }));
    if (mine !== timer) return;
    const rest = reply.count > reply.rows.length ? ` The first ${number(reply.rows.length)} are shown.` : "";
    const found = `${counted(reply.count ?? 0, "item")} with this word or a near spelling.${rest}`
      + " Only exact spellings start ticked.";
    show(reply.rows, reply.error?.message ?? found);
  }

  // The old preview goes at once, so that Enter never applies one that is out of date.
  wrong.oninput = right.oninput = () => {
    show([], "");
    clearTimeout(timer);
    const isFilled = wrong.control.value.trim() && right.control.value.trim();
    timer = isFilled ? setTimeout(preview, TYPING_MILLISECONDS) : null;
  };
  show([], "");
  if (!(await ask("Mend a word everywhere", [h("div.pair", {}, wrong, right), note, list], agree))) return;
  await correctMany(
    chosen().map((row) => ({ items: [row.id], text: mended(row) })),
    Object.fromEntries(chosen().map((row) => [row.id, row.text])));
}
