// Requests to the server, and the news that the workspace has changed.

import { report } from "./dialogs.js";

const token = new URLSearchParams(location.search).get("token");
const POLL_MILLISECONDS = 2000;

/**
 * Fires "changed" after any write to the workspace. Listeners add their reloading, as promises, to its detail.
 * Fires "reach" at each poll, with the reason if the server is away.
 */
export const workspace = new EventTarget();

export const address = (path, parameters = {}) => `${path}?${new URLSearchParams({ ...parameters, token })}`;

/** Throws an Error that has the server's message, and the other fields of its reply. */
export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Is “curate review” still running?");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({ error: "The server failed. Its terminal says why." }));
  throw Object.assign(new Error(reply.error), reply);
}

export const get = async (name, parameters) => (await request(address(`api/${name}`, parameters))).json();

export async function post(name, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(address(`api/${name}`), { method: "POST", headers, body: JSON.stringify(body) });
  return response.json();
}

let version, reloading;

/** Resolves when the page shows the workspace as it is now. */
export async function checkForChanges() {
  const now = await get("version");
  if (version && version !== now) {
    const event = new CustomEvent("changed", { detail: [] });
    workspace.dispatchEvent(event);
    reloading = Promise.all(event.detail.map((promise) => promise?.catch(report)));
  }
  version = now;
  await reloading;
}

export async function watch() {
  const problem = await checkForChanges().catch((error) => error.message);
  workspace.dispatchEvent(new CustomEvent("reach", { detail: problem }));
  setTimeout(watch, POLL_MILLISECONDS);
}
