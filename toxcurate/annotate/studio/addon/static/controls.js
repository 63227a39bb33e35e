// Keys and buttons. One action runs at a time, and keys that come meanwhile wait for the next item.
// docs/annotators.md lists the keys.

import * as form from "./form.js";
import * as player from "./player.js";
import * as queue from "./queue.js";
import * as view from "./view.js";

const onItem = (action) => () => queue.hasItem() && action();

const ACTIONS = {
  submit: () => (queue.hasItem() ? queue.submit() : view.screenAction()?.onclick()),
  skip: onItem(queue.skip),
  back: () => queue.step(-1),
  forward: () => queue.step(1),
  play: onItem(player.playOrPause),
  leadIn: onItem(player.replayWithLeadIn),
  speed: player.changeSpeed,
  blur: player.toggleBlur,
  transcript: onItem(() => form.focusBox("_transcript")),
  rationale: onItem(() => form.focusBox("_rationale")),
  guidelines: () => void queue.setAside(() => view.showGuidelines(form.guidelines())),
  break: () => void queue.setAside(() => view.showDialog("break")),
};

// A recipe's keys are letters and digits, so these are neither.
const KEYS = {
  Enter: "submit",
  "ctrl+Enter": "submit",
  "-": "skip",
  "ctrl+ ": "skip",
  "alt+Enter": "skip",
  ArrowLeft: "back",
  ArrowRight: "forward",
  " ": "play",
  ",": "leadIn",
  ".": "speed",
  ";": "blur",
  F2: "transcript",
  F4: "rationale",
  "?": "guidelines",
  "=": "break",
};
const SIGNS = { Minus: "-", Comma: ",", Period: ".", Semicolon: ";", Equal: "=", Slash: "?" };

// Label Studio's own buttons, by their test ids.
const BUTTONS = {
  "bottombar-submit-button": "submit",
  "bottombar-update-button": "submit",
  "bottombar-unskip-button": "submit",
  "bottombar-skip-button": "skip",
  "prev-task": "back",
  "next-task": "forward",
};

let waitingKeys = null; // a list while an action runs

export async function run(action) {
  if (waitingKeys) return;
  const outcome = action();
  if (!(outcome instanceof Promise)) return;
  waitingKeys = [];
  document.body.ariaBusy = true;
  const before = queue.currentTask();
  await outcome.catch(reportError);
  const keys = waitingKeys;
  waitingKeys = null;
  document.body.ariaBusy = false;
  // They were meant for the next item. After a failed save, they must not change the answer that is kept.
  if (!queue.hasItem() || queue.currentTask() === before) return;
  // An Enter that comes first is a double press, and must not submit an item unseen.
  while (keys[0]?.key === "Enter") keys.shift();
  for (const event of keys) if (!press(event) && isTyping()) type(event.key);
}

/** Does in a text box what the browser would have done with a key that had to wait. */
function type(key) {
  if (key === "Backspace") document.execCommand("delete");
  else if (key === "Enter") document.execCommand("insertLineBreak");
  else if (key.length === 1) document.execCommand("insertText", false, key);
}

/** A key's name. On a Hindi or other non-Latin layout, it is what a US keyboard has in that place. */
function nameOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  const place = /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  let name = key;
  if (/^[a-z0-9]$/i.test(key) && (!shiftKey || /[0-9]/.test(key))) name = key.toLowerCase();
  else if (place && !(key in KEYS)) name = `${shiftKey ? "shift+" : ""}${place.toLowerCase()}`;
  else if (/[^\x20-\x7e]/.test(key)) name = SIGNS[code] ?? key;
  return `${ctrlKey || metaKey ? "ctrl+" : ""}${altKey ? "alt+" : ""}${name}`;
}

const isTyping = () => document.activeElement.matches("textarea");

/** Does what the key stands for. False leaves it to the browser, to type, scroll or press a button. */
function press(event) {
  const name = nameOf(event);
  const perform = (action) => {
    if (!event.repeat) run(action);
    return true;
  };
  if (view.openDialog()) {
    const closes = ["Enter", "?", "="].includes(name);
    return closes && perform(() => view.openDialog().close());
  }
  if (waitingKeys) {
    const isCharacter = event.key.length === 1 && !/^(ctrl|alt)\+/.test(name);
    const isOurs = isCharacter || name in KEYS || ["Backspace", "Escape"].includes(name);
    if (isOurs && !event.repeat) waitingKeys.push(event);
    return isOurs;
  }
  if (isTyping()) {
    if (name === "ctrl+Enter") return perform(ACTIONS.submit);
    if (["F2", "F4"].includes(name)) return perform(ACTIONS[KEYS[name]]);
    const leaves = name === "Escape" || (name === "Enter" && !event.shiftKey);
    return leaves && perform(() => document.activeElement.blur());
  }
  // A dialog's button keeps the focus until the frame after the dialog has closed.
  const isOnButton = document.activeElement.matches(":is(button, a):focus-visible:not(dialog *)");
  if (["Enter", " "].includes(name) && isOnButton) return false;
  if (name in KEYS) return perform(ACTIONS[KEYS[name]]);
  const choice = queue.hasItem() && form.choiceWithKey(name);
  return Boolean(choice) && perform(() => queue.choose(choice));
}

function click(event) {
  const button = event.target.closest("button");
  const ours = event.target.closest("#toxcurate");
  const action = ours
    ? (ACTIONS[button?.dataset.action] ?? button?.onclick)
    : ACTIONS[BUTTONS[button?.dataset.testid]];
  if (ours || action) event.stopPropagation(); // Label Studio would try to open even our links itself.
  if (!action) return;
  button.blur(); // so that the next Enter submits, and does not press it again
  run(action);
}

export function listen() {
  const key = (event) => {
    event.stopPropagation(); // Label Studio's own keys would act behind a dialog, or on an item that is leaving.
    if (!event.isComposing && press(event)) event.preventDefault();
  };
  window.addEventListener("keydown", key, true);
  window.addEventListener("click", click, true);
  window.addEventListener("pagehide", () => queue.noteChanges());
  for (const name of ["input", "change"]) document.addEventListener(name, () => queue.noteChanges());
}
