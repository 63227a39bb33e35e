// The parts of the page around the form: counts, notices, the screen between items, and dialogs.
// Their markup is in templates/labelling.html.

const part = (name) => document.querySelector(`#toxcurate-${name}`);
const TOAST_MS = 2500;

let toastTimer;

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export function showProgress({ batch, today }) {
  for (const [name, { done, left }] of Object.entries({ batch, today })) {
    part(name).querySelector("span").textContent =
      `${done.toLocaleString()} done, ${left.toLocaleString()} left`;
    Object.assign(part(name).querySelector("progress"), { value: done, max: done + left || 1 });
  }
}

/** Writes a message into an element that has a place for each part. `actions` are functions by label. */
function fill(element, { title, text = "", actions = {} }) {
  element.querySelector(".toxcurate-title").textContent = title;
  element.querySelector(".toxcurate-detail").textContent = text;
  const buttons = Object.entries(actions).map(([textContent, onclick]) =>
    Object.assign(document.createElement("button"), { textContent, onclick }),
  );
  element.querySelector(".toxcurate-actions").replaceChildren(...buttons);
}

/** A line above the form that stays until it is cleared: "problem", "clip" or "unsaved". */
export function setNotice(name, message) {
  part(name).hidden = !message;
  if (message) fill(part(name), message);
}

/** Takes the form's place. Without a message, the form comes back. */
export function setScreen(message) {
  part("screen").hidden = !message;
  if (message) fill(part("screen"), message);
}

export const screenAction = () => !part("screen").hidden && part("screen").querySelector("button");

/** A message that goes by itself. Without a text, it goes now. */
export function toast(text) {
  Object.assign(part("toast"), { textContent: text, hidden: !text });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (part("toast").hidden = true), TOAST_MS);
}

export function pointTo(element) {
  element.scrollIntoView({ block: "center" });
  element.animate({ translate: ["0", "6px", "-6px", "0"] }, 250);
}

export const openDialog = () => document.querySelector("#toxcurate dialog[open]");

/** Resolves when it is closed. */
export function showDialog(name) {
  part(name).showModal();
  return new Promise((resolve) => part(name).addEventListener("close", resolve, { once: true }));
}

/** `html` is the server's rendering of the recipe's Markdown, in which any HTML has become text. */
export function showGuidelines(html) {
  part("guidelines").querySelector("article").innerHTML = html;
  part("guidelines").querySelector(".toxcurate-feedback")?.remove();
  return showDialog("guidelines");
}
