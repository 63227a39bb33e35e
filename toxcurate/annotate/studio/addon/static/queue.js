// Moving through the items and saving answers. The form is left only once the server has confirmed its answer.

import * as drafts from "./drafts.js";
import * as form from "./form.js";
import * as player from "./player.js";
import * as server from "./server.js";
import * as view from "./view.js";

const { version } = document.querySelector("#toxcurate").dataset;
const POLL_MS = 10_000;
const LOGGED_OUT = { title: "You are logged out.", actions: { "Log in": () => location.assign("/user/login/") } };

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
    view.showProgress(progress);
    if (!task) return finish(progress);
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
  item = null;
  clearTimeout(pollTimer);
  player.pause();
  for (const notice of ["problem", "clip"]) view.setNotice(notice, null);
}

function fetchTask(taskId) {
  if (taskId) return server.getTask(taskId);
  return server.nextTask().catch((failure) => (failure.status === 404 ? null : Promise.reject(failure)));
}

async function show(task) {
  const saved = task.annotations?.at(-1);
  await form.show({ ...task, drafts: [] }, saved);
  item = { task, saved, asLoaded: form.entries(), shownAt: performance.now() };
  if (!saved?.was_cancelled) form.restore(drafts.get(task.id)?.entries ?? {});
  view.setScreen(null);
  noteChanges();
}

function takenBack(taskId) {
  drafts.drop(taskId);
  leave();
  view.setScreen({ title: "The curator has taken this item back.", actions: { "Go on": () => open() } });
}

/** The screen after the last item. It keeps asking for more, and plays nothing until the person is ready. */
function finish({ today, batch }) {
  const back = form.visited().length ? { "Look back": () => step(-1) } : {};
  const done = `You have done ${view.counted(today.done, "item")} today.`;
  const finished = {
    title: batch.left ? "That is all for today." : "You have finished this batch.",
    text: `${done} Thank you. This page will tell you when more arrive.`,
    actions: { "Check now": () => open(), ...back },
  };
  const arrived = { title: `${view.counted(today.left, "new item")} for you.`, actions: { Start: () => open() } };
  view.setScreen(today.left ? arrived : finished);
  const timer = (pollTimer = setTimeout(async () => {
    const progress = await server.getProgress().catch(({ status }) => (status === 401 ? null : { today, batch, version }));
    if (timer !== pollTimer || item) return;
    if (progress?.version !== version) return open();
    view.showProgress(progress);
    finish(progress);
  }, POLL_MS));
}

/** Moves back (-1) or forward (1) among the items already seen. Past the last answer lies the queue. */
export function step(direction) {
  const seen = form.visited();
  const taskId = seen[(item ? seen.indexOf(item.task.id) : seen.length) + direction];
  if (taskId || (direction > 0 && item?.saved)) return open(taskId);
}

const isChanged = () => JSON.stringify(form.entries()) !== JSON.stringify(item.asLoaded);

export function noteChanges() {
  if (!item || item.saved?.was_cancelled) return;
  if (isChanged()) drafts.keep(item.task.id, { entries: form.entries(), changesAnswer: Boolean(item.saved) });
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
    text: "Your earlier answer counts until you press Enter.",
    actions: { "Discard the change": discard },
  };
  const elsewhere = {
    title: "Not saved.",
    text: `You changed ${view.counted(changed.length, "earlier answer")} without pressing Enter.`,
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
  await open(item.task.id);
}

async function save({ skip }, earlier) {
  const { task, saved, shownAt } = item;
  const seconds = (saved?.lead_time ?? 0) + (performance.now() - shownAt) / 1000;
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
  drafts.drop(task.id);
  if (saved) view.toast("Saved.");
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
    drafts.drop(item.task.id);
    return open();
  };
  const replace = skip ? {} : { "Use this one instead": () => save({ skip }, other) };
  view.setNotice("problem", {
    title: "Not saved.",
    text: `This item was already ${other.was_cancelled ? "skipped" : "answered"} in another tab or window.`,
    actions: { "Keep that and go on": keep, ...replace },
  });
}
