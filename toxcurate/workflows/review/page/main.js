// The page's frame: which view the address asks for, the bar above it, and the keys.

import { get, watch, workspace } from "./api.js";
import { ask, report, toast } from "./dialogs.js";
import { fill, h, link } from "./dom.js";
import { undo } from "./edits.js";
import { Listening } from "./listening.js";
import { Sources } from "./sources.js";

const [main, nav, undoButton] = ["main", "nav", "#undo"].map((selector) => document.querySelector(selector));
const searchBox = document.querySelector("#search input");
let overview, view;
let isInterrupted = false; // The text box went away while the curator typed, so their letters are no commands.

const parameters = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

const commands = () => [
  ...(view?.commands ?? []),
  { keys: ["z"], label: "Undo", run: () => undo(() => overview.undo) },
  { keys: ["/"], label: "Search", run: () => searchBox.select() },
  { keys: ["?"], label: "These keys", run: showKeys },
];

function showKeys() {
  const rows = commands().map(({ keys, label }) => [
    h("dt", {}, keys.map((key) => h("kbd", {}, key.replace("Arrow", "")))),
    h("dd", {}, label),
  ]);
  return ask("Keys", h("dl.keys", {}, rows));
}

async function showFrame() {
  overview = await get("overview");
  document.querySelector("#workspace").textContent = overview.name;
  document.title = `${overview.name} · review`;
  undoButton.disabled = !overview.undo;
  undoButton.title = overview.undo?.changes ?? "";
}

function showView() {
  const wanted = parameters();
  const tab = (title, href, isCurrent) => h("a", { href, "aria-current": isCurrent && "page" }, title);
  fill(nav,
    tab("Sources", "#", !wanted.queue && !wanted.search),
    overview.queues.map(({ name, title }) => tab(title, link({ queue: name }), wanted.queue === name)));
  nav.querySelector("[aria-current=page]")?.scrollIntoView({ block: "nearest", inline: "center" });
  searchBox.value = wanted.search ?? "";
  view?.close();
  view = new (wanted.source || wanted.queue || wanted.search ? Listening : Sources)(wanted, overview);
  fill(main, view.element);
  document.activeElement.blur();
  const shown = view;
  shown.refresh().catch((error) => fill(shown.element, h("p.empty", { role: "alert" }, error.message)));
}

/** Under a Hindi layout a letter's key types another character, so its place on the keyboard counts. */
function keyName({ key, code, shiftKey }) {
  if (key === " ") return "Space";
  if (key.length > 1) return (shiftKey ? "Shift+" : "") + key;
  const inPlace = { BracketLeft: "[", BracketRight: "]" }[code] ?? code.replace("Key", "");
  return (key > "~" ? inPlace : key).toLowerCase();
}

addEventListener("keydown", (event) => {
  const name = keyName(event);
  if (name === "Escape") isInterrupted = false;
  const isTyping = event.target.matches("input, textarea") || document.querySelector("dialog[open]");
  const pressesControl = ["Enter", "Space"].includes(name) && event.target.matches("a, button");
  const isBrowsers = event.altKey || ((event.ctrlKey || event.metaKey) && (name !== "z" || event.shiftKey));
  const command = !(isTyping || pressesControl || isBrowsers) && commands().find(({ keys }) => keys.includes(name));
  if (!command) return;
  event.preventDefault();
  if (isInterrupted) return sayInterrupted();
  if (command.repeats || !event.repeat) command.run();
});

const sayInterrupted = () =>
  toast("The item changed while you were typing. Press Escape to use the keys again.", "failed");
addEventListener("interrupted", () => {
  isInterrupted = true;
  sayInterrupted();
});
addEventListener("pointerdown", () => (isInterrupted = false));

// A button that kept the focus after a click would be pressed again by Space, which should play.
addEventListener("click", (event) => event.detail && event.target.closest("button:not(dialog *)")?.blur());

document.querySelector("#search").onsubmit = (event) => {
  event.preventDefault();
  location.hash = link(searchBox.value.trim() ? { search: searchBox.value } : {});
  searchBox.blur();
};
undoButton.onclick = () => undo(() => overview.undo);
document.querySelector("#help").onclick = showKeys;
addEventListener("unhandledrejection", (event) => report(event.reason));
workspace.addEventListener("changed", (event) => event.detail.push(showFrame(), view?.refresh()));
workspace.addEventListener("reach", ({ detail: problem }) =>
  Object.assign(document.querySelector("#offline"), { textContent: problem, hidden: !problem }));

await watch();
await showFrame();
showView();
addEventListener("hashchange", showView);
