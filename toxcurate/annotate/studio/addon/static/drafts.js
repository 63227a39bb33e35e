// What was entered and not submitted. It stays in this browser, so it outlasts a reload or a lost connection.

import { getTask } from "./server.js";

const KEY = `toxcurate drafts ${document.querySelector("#toxcurate").dataset.project}`;

const all = () => JSON.parse(localStorage.getItem(KEY) ?? "{}");

export const get = (task) => all()[task];

/** `draft` holds the form's `entries`, the `seconds` spent, and `changesAnswer` if one was saved before. */
export const keep = (task, draft) => localStorage.setItem(KEY, JSON.stringify({ ...all(), [task]: draft }));

export const drop = (task) => keep(task, undefined);

export const changedAnswers = () =>
  Object.keys(all())
    .filter((task) => get(task).changesAnswer)
    .map(Number);

/** No text may linger here once its task has been taken back, as in a takedown. */
export function dropOrphans() {
  for (const task of Object.keys(all())) getTask(task).catch(({ status }) => status === 403 && drop(task));
}
