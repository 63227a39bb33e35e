// Moving through the items and saving answers. The form is left only once the server has confirmed its answer.

import * as drafts from "./drafts.js";
import * as form from "./form.js";
import * as player from "./player.js";
import * as server from "./server.js";
import * as view from "./view.js";

const { version } = document.querySelector("#toxcurate").dataset;
const POLL_MS = 10_000;
const TAKEN_BACK = "The curator has taken this item back."; // also the note of a held item's task
const LOGGED_OUT = {
  title: "You are logged out.",
  actions: { "Log in": () => location.assign("/user/login/") },
};

/** The item on show: its `task`, the annotation `saved` for it, its entries `asLoaded`, and `shownAt`. */
let item = null;
let pollTimer;

export const hasItem = () => item !== null;

export const currentTask = () => item?.task.id;

/** Shows a task, or else the first that is waiting. */
export async function open(taskId) {
  leave();
  try {
    const [task, progress] = await Promise.all([fetchTask(taskId), server.getProgress()]);
    // The form or the guidelines have changed. The server shows new guidelines before it gives the form.
    if (progress.version !== version) return location.reload();
    if (!task) return finish(progress);
    if (taskId && task.data.note === TAKEN_BACK) return takenBack(taskId);
    view.showProgress(progress);
    await show(task);
    player.loadAhead(progress.clips.filter((url) => !task.data.player.includes(url)));
  } catch (failure) {
    if (!(failure instanceof server.Failure)) throw failure;
    if (failure.status === 403 && taskId) return takenBack(taskId);
    const retry = { title: "The item could not be loaded.", actions: { "Try again": () => open(taskId) } };
    const text = `${failure.status === 401 ? "" : failure.message} All that you submitted is saved.`;
    view.setScreen({ ...(failure.status === 401 ? LOGGED_OUT : retry), text });
  } finally {
    showUnsaved();
  }
}

function leave() {
  noteChanges();
  item = null;
  clearTimeout(pollTimer);
  pollTimer = null;
  player.pause();
  for (const notice of ["problem", "clip"]) view.setNotice(notice, null);
}

/** Leaves the item without keeping what was entered. */
function discardItem() {
  drafts.drop(item.task.id);
  item = null;
}

function fetchTask(taskId) {
  if (taskId) return server.getTask(taskId);
  return server.nextTask().catch((failure) => (failure.status === 404 ? null : Promise.reject(failure)));
}

async function show(task) {
  const saved = task.annotations?.at(-1);
  await form.show({ ...task, drafts: [] }, saved);
  const { entries = {}, seconds = 0 } = drafts.get(task.id) ?? {};
  item = { task, saved, asLoaded: form.entries(), shownAt: performance.now() - 1000 * seconds };
  if (!saved?.was_cancelled) form.restore(entries);
  view.setScreen(null);
  noteChanges();
}

function takenBack(taskId) {
  leave();
  drafts.drop(taskId);
  view.setScreen({ title: TAKEN_BACK, actions: { "Go on": () => open() } });
}

/** The screen after the last item. It keeps asking for more, and plays nothing until the person is ready. */
function finish({ today, batch }) {
  view.showProgress({ today, batch });
  const back = form.visited().length ? { "Look back": () => step(-1) } : {};
  const done = `You have done ${view.counted(today.done, "item")} today.`;
  const finished = {
    title: batch.left ? "That is all for today." : "You have finished this batch.",
    text: `${done} Thank you. This page will tell you when more arrive.`,
    actions: { "Check now": () => open(), ...back },
  };
  const arrived = {
    title: `${view.counted(today.left, "new item")} for you.`,
    actions: { Start: () => open() },
  };
  view.setScreen(today.left ? arrived : finished);
  pollTimer = setTimeout(lookForMore, POLL_MS);
}

async function lookForMore() {
  const timer = pollTimer;
  const reply = await server.getProgress().catch((failure) => failure);
  if (timer !== pollTimer) return; // The person has left this screen meanwhile.
  if (reply.status === 401) view.setScreen(LOGGED_OUT);
  else if (reply instanceof server.Failure) pollTimer = setTimeout(lookForMore, POLL_MS);
  else if (reply.version !== version) location.reload();
  else finish(reply);
}

/** Moves back (-1) or forward (1) among the items already seen. Past the last answer lies the queue. */
export function step(direction) {
  const seen = form.visited();
  const taskId = seen[(item ? seen.indexOf(item.task.id) : seen.length) + direction];
  if (taskId || (direction > 0 && item?.saved)) return open(taskId);
}

const secondsSpent = () => (performance.now() - item.shownAt) / 1000;

const isChanged = () => JSON.stringify(form.entries()) !== JSON.stringify(item.asLoaded);

export function noteChanges() {
  if (!item || item.saved?.was_cancelled) return;
  const entries = form.draftEntries(item.asLoaded);
  const draft = { entries, seconds: secondsSpent(), changesAnswer: Boolean(item.saved) };
  if (isChanged()) drafts.keep(item.task.id, draft);
  else drafts.drop(item.task.id);
  showUnsaved();
}

function showUnsaved() {
  const changed = drafts.changedAnswers();
  const discard = () => {
    form.restore(item.asLoaded);
    noteChanges();
  };
  const here = {
    title: "Not saved.",
    text: "Your earlier answer counts until you submit the change.",
    actions: { "Discard the change": discard },
  };
  const elsewhere = {
    title: "Not saved.",
    text: `You changed ${view.counted(changed.length, "earlier answer")} without submitting.`,
    actions: { "Show me": () => open(changed[0]) },
  };
  view.setNotice("unsaved", changed.includes(item?.task.id) ? here : changed.length && elsewhere);
}

/** Shows a dialog, with the clip paused and the answer's clock stopped. */
export async function setAside(showDialog) {
  const since = performance.now();
  player.pause();
  await showDialog();
  if (item) item.shownAt += performance.now() - since;
}

export function choose(choice) {
  if (item.saved?.was_cancelled) return view.toast("You skipped this item. Enter cancels the skip.");
  choice.toggleSelected();
  view.toast(null);
  noteChanges();
}

export function submit() {
  if (item.saved?.was_cancelled) return cancelSkip();
  const missing = form.unanswered();
  if (missing) {
    view.toast(missing.message);
    return view.pointTo(missing.element);
  }
  return item.saved && !isChanged() ? step(1) : save({ skip: false }, item.saved);
}

export function skip() {
  if (!item.saved) return save({ skip: true });
  if (!item.saved.was_cancelled) view.toast("This item has your answer, which a skip does not erase.");
}

async function cancelSkip() {
  try {
    await server.deleteSkip(item.saved);
  } catch (failure) {
    // Refused: in another tab it has been cancelled or answered, which loading it again will show.
    if (failure.status !== 403) return notSaved(failure, cancelSkip);
  }
  view.toast(null);
  await open(item.task.id);
}

async function save({ skip }, earlier) {
  const { task, saved } = item;
  const seconds = (saved?.lead_time ?? 0) + secondsSpent();
  const annotation = { result: form.result({ skip }), was_cancelled: skip, lead_time: seconds };
  try {
    await server.saveAnnotation(task, annotation, earlier).catch(async (failure) => {
      if (failure.status !== 409) throw failure;
      // The server has an answer. It is this very one, if only the reply to an earlier try was lost.
      failure.other = (await server.getTask(task.id)).annotations.at(-1);
      if (!isSame(failure.other, annotation)) throw failure;
    });
  } catch (failure) {
    if (failure.status === 403) return takenBack(task.id);
    if (failure.other) return answeredElsewhere(failure.other, skip);
    return notSaved(failure, () => save({ skip }, earlier));
  }
  discardItem();
  view.toast(saved && "Saved.");
  await open(saved && task.id);
}

function isSame(...annotations) {
  const [one, other] = annotations.map(({ result, was_cancelled }) =>
    JSON.stringify([was_cancelled, result.map(({ from_name, value }) => [from_name, value])]),
  );
  return one === other;
}

function notSaved(failure, retry) {
  const text = "Your answer is kept in this browser.";
  view.setNotice(
    "problem",
    failure.status === 401
      ? { ...LOGGED_OUT, title: `Not saved. ${LOGGED_OUT.title}`, text }
      : { title: "Not saved.", text: `${failure.message} ${text}`, actions: { "Try again": retry } },
  );
}

function answeredElsewhere(other, skip) {
  const keep = () => {
    discardItem();
    return open();
  };
  const replace = skip ? {} : { "Use this one instead": () => save({ skip }, other) };
  view.setNotice("problem", {
    title: "Not saved.",
    text: `This item was already ${other.was_cancelled ? "skipped" : "answered"} in another tab or window.`,
    actions: { "Keep that and go on": keep, ...replace },
  });
}
