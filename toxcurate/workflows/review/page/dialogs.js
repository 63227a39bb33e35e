// Questions that need an answer, and messages that do not.

import { h } from "./dom.js";

const TOAST_MILLISECONDS = { done: 3000, failed: 9000 };
let toastTimer;

export function toast(message, kind = "done") {
  const element = document.querySelector("#toast");
  element.textContent = message;
  element.className = kind;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.className = ""), TOAST_MILLISECONDS[kind]);
}

export const report = (error) => toast(error.message, "failed");

/** Resolves to whether the curator agreed. Without `agree`, the dialog only informs. */
export function ask(title, content, agree) {
  const dialog = h("dialog", { "aria-label": title },
    h("form", { method: "dialog" },
      h("h2", {}, title),
      content,
      h("footer", {},
        h("button", { type: "button", onclick: () => dialog.close() }, agree ? "Cancel" : "Close"),
        typeof agree === "string" ? h("button.primary", { value: "yes" }, agree) : agree)));
  document.body.append(dialog);
  dialog.showModal();
  dispatchEvent(new Event("asking"));
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/** A labelled text box. Its `control` is the box. */
export const field = (label, properties) =>
  h("label.field", {}, label, h("input", { dir: "auto", autocomplete: "off", ...properties }));
