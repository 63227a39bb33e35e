// Changes of span on a source's timeline, as the changes that a table's rows would make.

import { toast } from "./dialogs.js";
import { reshape } from "./edits.js";

const NEW_ITEM_SECONDS = 3;

/** An edge that is moved into the next item pushes that one's back, so that no speech is labelled twice. */
export function moveEdge({ entries, cards }, entry, side, time) {
  const [facing, direction] = side === "end" ? ["start", 1] : ["end", -1];
  const neighbour = entries[entries.findIndex(({ id }) => id === entry.id) + direction];
  const reaches = (edge) => direction * (edge - neighbour[facing]) > 0;
  const pushed = neighbour && reaches(time) && !reaches(entry[side]) ? [{ items: [neighbour.id], [facing]: time }] : [];
  return reshape(cards, [{ items: [entry.id], [side]: time }, ...pushed]);
}

export function split({ selected, player: { time }, cards }) {
  if (time <= selected.start || time >= selected.end) return toast("Put the playhead inside the item first.", "failed");
  return reshape(cards, [{ items: [selected.id], end: time }, { items: [selected.id], start: time }]);
}

export function mergeWithNext({ entries, selected, cards }) {
  const next = entries[entries.indexOf(selected) + 1];
  return next ? reshape(cards, [{ items: [selected.id, next.id] }]) : toast("This is the last item.", "failed");
}

export async function addItem(view) {
  const { time: start, seconds } = view.player;
  const next = view.entries.find(({ end }) => end > start);
  if (next?.start <= start) return toast("Put the playhead between items first.", "failed");
  const end = Math.min(start + NEW_ITEM_SECONDS, next?.start ?? seconds);
  if (await reshape(view.cards, [{ source: view.source.id, start, end }])) view.seek(start);
}
