// The edits. They are sent one at a time, so that each starts from what the one before it left.

import { checkForChanges, get, post } from "./api.js";
import { ask, field, report, toast } from "./dialogs.js";
import { clock, fill, h, link } from "./dom.js";

const FLAGS_OFFERED = ["do_not_publish", "off_topic", "wrong_language", "music"];

/** By item, text that is typed and not yet stored: { source, text, seen, failed }. It outlives a change of view. */
export const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

/** Above every view, since the toast goes and the curator may have moved on to another item. */
export function listUnsaved() {
  const failed = [...drafts].filter(([, draft]) => draft.failed);
  fill(document.querySelector("#unsaved"), failed.map(([item, { source, text }]) =>
    h("p", {}, "Not saved: ", h("a", { dir: "auto", href: link({ source, item }) }, text || "an empty text"))));
}

const ownEdits = new Set(); // the ids of those made in this tab
let pending = Promise.resolve();

/** Resolves, once the page shows the outcome, to whether `work` stored anything. */
function inTurn(work) {
  pending = pending.then(async () => {
    const done = await work().catch(report);
    if (done) toast(done);
    await checkForChanges().catch(() => {}); // the banner says when the server is away
    return Boolean(done);
  });
  return pending;
}

/** Posts the edit, and again with whatever the server needs from the curator. Null if they cancel. */
async function send(name, body, textsToOffer) {
  try {
    const { changes, edit } = await post(name, body);
    ownEdits.add(edit);
    return `${name === "undo" ? "Took back the last edit" : "Saved"}: ${changes}.`;
  } catch (error) {
    if (error.needs === "yes") {
      const note = name === "edit" && h("p", {}, "Undo brings them back.");
      const agreed = await ask("Drop these?", [h("p", {}, error.message), note], "Go ahead");
      return agreed ? send(name, { ...body, yes: true }) : null;
    }
    if (error.needs !== "text") throw error;
    const offered = await textsToOffer();
    const fields = error.changes.map((n) => field(offered[n].label, { value: offered[n].text }));
    if (!(await ask("What is said?", [h("p", {}, error.message), ...fields], "Save"))) return null;
    error.changes.forEach((n, place) => (body.changes[n].text = fields[place].control.value));
    body.seen = Object.assign({}, ...offered.map(({ seen }) => seen));
    return send(name, body);
  }
}

/** Changes of span. If an item's text must be divided by hand, each part is offered its share of the words. */
export const reshape = (cards, changes) => inTurn(() => send("edit", { changes }, () =>
  Promise.all(changes.map(async (change) => {
    const olds = await Promise.all((change.items ?? []).map((id) => cards.load(id)));
    const card = {
      start: olds[0]?.start ?? change.start, end: olds.at(-1)?.end ?? change.end,
      text: olds.map(({ text }) => text).join(" "),
    };
    const [start, end] = [change.start ?? card.start, change.end ?? card.end];
    const words = card.text.split(/\s+/);
    const place = (time) => Math.max(0, Math.round((words.length * (time - card.start)) / (card.end - card.start)));
    return {
      label: `${clock(start, 1)} to ${clock(end, 1)}`,
      text: words.slice(place(start), place(end)).join(" "),
      seen: Object.fromEntries(olds.map(({ id, text }) => [id, text])),
    };
  }))));

/** Stores the item's draft. One that fails is kept, and at the next try replaces the text as it then is. */
export async function correct(cards, id) {
  const draft = drafts.get(id);
  let seen = draft.seen;
  const saved = await inTurn(async () => {
    if ((seen = draft.seen) === draft.text) return null;
    return send("edit", { changes: [{ items: [id], text: draft.text }], seen: { [id]: seen } });
  });
  const latest = drafts.get(id);
  const failed = !saved && seen !== draft.text;
  if (latest === draft && !failed) drafts.delete(id);
  else if (latest) Object.assign(latest, { seen: cards.peek(id)?.text, failed: failed && latest === draft });
  listUnsaved();
}

export const correctMany = (changes, seen) => inTurn(() => send("edit", { changes, seen }));

/** `shown` is the card that the curator acted on. Flags that have come since stay, and so do later holds. */
function reflag(cards, shown, newFlags) {
  return inTurn(async () => {
    await checkForChanges();
    const { flags } = await cards.load(shown.id);
    return send("edit", { changes: [{ items: [shown.id], flags: newFlags(names(flags)) }], seen_holds: shown.holds });
  });
}

const names = (flags) => flags.map(({ name }) => name);

export function removeFlags(cards, shown, goes) {
  const removed = names(shown.flags.filter(goes));
  return reflag(cards, shown, (flags) => flags.filter((name) => !removed.includes(name)));
}

export async function addFlag(cards, shown) {
  const name = field("Reason", { required: true, value: FLAGS_OFFERED[0], onfocus: () => name.control.select() });
  const offered = FLAGS_OFFERED.map((flag) =>
    h("button", { type: "button", onclick: () => (name.control.value = flag) }, flag.replaceAll("_", " ")));
  const note = h("p", {}, "A flag of your own keeps this stretch from annotators and exports until you release it.");
  if (!(await ask("Flag this item", [name, h("p.chips", {}, offered), note], "Flag"))) return;
  await reflag(cards, shown, (flags) => [...flags, name.control.value.trim().replace(/\s+/g, "_")]);
}

export async function setLanguage(source) {
  const code = field("Language code, such as hi or ta, or auto for the recipe's", {
    required: true, value: source.chosen_language ?? "auto", onfocus: () => code.control.select(),
  });
  const note = h("p", {}, "The source will be transcribed again. Items that were edited or sent out stay as they are.");
  if (!(await ask("Set the language", [code, note], "Set"))) return;
  await inTurn(() => send("language", { source: source.id, code: code.control.value }));
}

export async function redactWords(card, picked = "") {
  const words = field("Words, as the text has them", { required: true, value: picked, autofocus: true });
  const lift = (event, found) => {
    event.target.closest("dialog").close();
    return inTurn(() => send("redact", { item: card.id, words: found.words.split(" ... ")[0], lift: true }));
  };
  const row = (found) => h("p.other", {},
    h("span", {}, h("small", {}, `Redacted by the ${found.by}`), " ", h("bdi", {}, found.words)),
    found.words && h("button", { type: "button", onclick: (event) => lift(event, found) }, "Lift"));
  const note = h("p", {}, "Annotators and exports get a mask for these words, and silence where they are said.");
  const standing = (await get("redactions", { item: card.id })).map(row);
  if (!(await ask("Redact words", [h("p.said", { dir: "auto" }, card.text), words, note, standing], "Redact"))) return;
  await inTurn(() => send("redact", { item: card.id, words: words.control.value }));
}

/** `lastEdit` is asked when this one's turn comes. An edit from elsewhere is named before it is taken back. */
export const undo = (lastEdit) => inTurn(async () => {
  const last = lastEdit();
  if (!last) return toast("There is nothing to undo.");
  const about = [
    h("p", {}, `The last edit was made elsewhere, or before this page was loaded: ${last.changes}.`),
    last.text && h("p.said", { dir: "auto" }, last.text),
  ];
  const agreed = ownEdits.has(last.edit) || (await ask("Take back this edit?", about, "Take it back"));
  return agreed ? send("undo", { edit: last.edit }) : null;
});
