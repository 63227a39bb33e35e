// What can be done while listening. One list makes the keys, the buttons and the help.

import { toast } from "./dialogs.js";
import { link } from "./dom.js";
import { addFlag, redactWords, removeFlags, setLanguage } from "./edits.js";
import { mendWord } from "./mending.js";
import { addItem, mergeWithNext, moveEdge, split } from "./spans.js";

const SPEEDS = [1, 1.25, 1.5, 2, 0.5, 0.75];

/** Each has `keys`, a `label` and `run`. With a `place` and a `button`'s text, it is shown while it `applies`. */
export function commandsOf(view) {
  const commands = [...playing(view), ...onItem(view), ...(view.isTimeline ? onSpans(view) : []), ...onView(view)];
  const run = (command) => {
    if (command.place === "item" && view.goBackIfUnheard()) {
      return toast("Nothing was changed, since the next item had just begun. This is the one before it.", "failed");
    }
    return (command.applies?.() ?? true) && command.run();
  };
  return commands.map((command) => ({ ...command, run: () => run(command) }));
}

function playing(view) {
  const { player, waveform } = view;
  const shown = (keys, label, button, run, more) => ({ keys, label, button, run, place: "playing", ...more });
  const skip = (key, label, seconds) =>
    ({ keys: [key], label, repeats: true, run: () => view.seek(player.time + seconds) });
  const blurred = document.body.classList;
  return [
    shown(["Space"], "Play or pause", () => (player.isPlaying ? "Pause" : "Play"), () => view.togglePlaying(),
      { style: "primary", applies: () => view.isTimeline || view.selected }),
    shown(["ArrowUp", "k"], "Previous item", "Previous", () => view.step(-1), { repeats: true }),
    shown(["ArrowDown", "j"], "Next item", "Next", () => view.step(1), { repeats: true }),
    shown(["r"], "Play this item again", "Replay", () => view.selected && view.play(view.selected, { alone: true }),
      { isBeforeClock: true }),
    skip("ArrowLeft", "Back 2 s", -2),
    skip("ArrowRight", "On 2 s", 2),
    skip("Shift+ArrowLeft", "Back 0.05 s", -0.05),
    skip("Shift+ArrowRight", "On 0.05 s", 0.05),
    shown(["a"], "Play on into the next item", "Play on", () => (view.playsOn = !view.playsOn),
      { isOn: () => view.playsOn }),
    shown(["x"], "Speed", () => `${player.speed}×`,
      () => (player.speed = SPEEDS[(SPEEDS.indexOf(player.speed) + 1) % SPEEDS.length])),
    shown(["b"], "Blur the picture", "Blur", () => blurred.toggle("blurred"),
      { isOn: () => blurred.contains("blurred"), applies: () => player.reel?.has_picture }),
    shown(["-"], "Zoom out", "−", () => waveform.zoom(1.5), { repeats: true }),
    shown(["+", "="], "Zoom in", "+", () => waveform.zoom(1 / 1.5), { repeats: true }),
  ];
}

function onItem(view) {
  const { cards } = view;
  const card = () => view.card;
  const applies = () => card() && !card().replaced;
  const clears = (kind) => ({
    place: "item",
    applies: () => applies() && card().flags.some((flag) => flag[kind]),
    run: () => removeFlags(cards, card(), (flag) => flag[kind]),
  });
  return [
    {
      keys: ["Enter", "e"], label: "Correct the text. Enter saves, and Escape does not", place: "item",
      applies, run: () => view.inspector.edit(),
    },
    { keys: ["f"], label: "Flag", button: "Flag", place: "item", applies, run: () => addFlag(cards, card()) },
    {
      keys: ["d"], label: "Redact words, or lift a redaction", button: "Redact", place: "item",
      applies, run: () => redactWords(card(), view.pickedWords()),
    },
    { keys: ["u"], label: "Release", button: "Release", ...clears("holds") },
    { keys: ["v"], label: "Vouch for the text, clearing its doubts", button: "Text is right", ...clears("doubts") },
    {
      keys: ["o"], label: "Open the item in its source", button: "Open in source", place: "item",
      applies: () => card() && !view.source,
      run: () => {
        view.notePlace();
        location.hash = link({ source: card().source, item: card().id });
      },
    },
  ];
}

function onSpans(view) {
  const shown = (key, label, button, run) =>
    ({ keys: [key], label, button, run, place: "item", applies: () => view.selected });
  const edge = (side) => () => moveEdge(view, view.selected, side, view.player.time);
  return [
    shown("s", "Split at the playhead", "Split", () => split(view)),
    shown("m", "Merge with the next item", "Merge", () => mergeWithNext(view)),
    shown("[", "Start the item at the playhead", "Start here", edge("start")),
    shown("]", "End the item at the playhead", "End here", edge("end")),
    { keys: ["n"], label: "Add an item at the playhead", button: "Add item", place: "view", run: () => addItem(view) },
  ];
}

function onView(view) {
  return [
    {
      keys: ["w"], label: "Mend a word everywhere", button: "Mend a word", place: "view",
      run: () => mendWord(view.pickedWords()),
    },
    {
      keys: ["l"], label: "Set the source's language", button: "Language", place: "view",
      applies: () => view.source?.has_language, run: () => setLanguage(view.source),
    },
  ];
}
