// Mending one mis-heard word everywhere, with a preview of every text that would change.

import { get } from "./api.js";
import { ask, field } from "./dialogs.js";
import { counted, fill, h, number } from "./dom.js";
import { correctMany } from "./edits.js";

const TYPING_MILLISECONDS = 200;

const textOf = (row, side) => row.parts.map((part) => part[0] + part[side]).join("");

export async function mendWord(word = "") {
  const [wrong, right] = [field("Heard as", { value: word }), field("Should be", { autofocus: Boolean(word) })];
  const [note, list] = [h("p", { role: "status" }), h("ul.preview")];
  const agree = h("button.primary", { value: "yes" });
  let rows = [];
  let timer;

  const chosen = () => rows.filter((_, place) => list.children[place].querySelector("input").checked);
  const count = () => Object.assign(agree, {
    textContent: `Mend ${counted(chosen().length, "item")}`, disabled: !chosen().length,
  });
  const line = (row) => h("li", {}, h("label", {},
    h("input", { type: "checkbox", checked: row.exact, onchange: count }),
    h("span.said", { dir: "auto" }, row.parts.map(([kept, old, mended]) =>
      [kept, old && h("del", {}, old), mended && h("ins", {}, mended)])),
    !row.exact && h("span.chip", {}, "near")));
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
    const found = `${counted(reply.count ?? 0, "item")} with this word or a near spelling.${rest}`;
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
    chosen().map((row) => ({ items: [row.id], text: textOf(row, 2) })),
    Object.fromEntries(chosen().map((row) => [row.id, textOf(row, 1)])));
}
