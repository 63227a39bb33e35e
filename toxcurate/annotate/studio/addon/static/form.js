// Label Studio's editor: putting a task in it, and reading and setting what is entered.
// The names of the controls are those of questions.py and form.py.

const UNSEEN = "_unseen_";
const STAMP = `${UNSEEN}stamp`;
const TRANSCRIPT = "_transcript";
const REVISION = `${UNSEEN}asked`; // As `revisions.py` explains, it also names the transcript that was shown.

let stream; // Label Studio's bridge between its queue and its editor
let revision; // that of the transcript from which the box was filled: a list of one value, or of none

const revisionAmong = (values = []) => values.filter((value) => value.startsWith("_revision_"));

const annotation = () => stream.currentAnnotation;
const controls = (type) => [...(annotation()?.names.values() ?? [])].filter((tag) => tag.type === type);
const questions = () => controls("choices").filter(({ name }) => !name.startsWith(UNSEEN));

export function attach(labelStream) {
  stream = labelStream;
  stream.saveDraft = async () => {}; // Its drafts leave out the text boxes, and pass for answers.
}

export async function show(data, saved) {
  const { lsf: editor, store } = stream;
  const savedEntry = (name) => saved?.result.find(({ from_name }) => from_name === name);
  revision = savedEntry(TRANSCRIPT)
    ? revisionAmong(savedEntry(REVISION)?.value.choices)
    : revisionAmong(data.data.asked?.map(({ value }) => value));
  for (const part of ["side-column", "edit-history", "instruction"]) editor.toggleInterface(part, false);
  stream.task = store.taskStore.applyTaskSnapshot({ ...data, allow_postpone: false });
  await stream.setLSFTask(stream.task, saved && String(saved.id), true);
  annotation().submissionInProgress(); // stops its own drafts
  annotation().setDraftId(-1); // keeps Update enabled, though it cannot see a change in a text box
  // An earlier answer may come from another form, and must now say that it is given on this one.
  for (const control of controls("choices")) {
    if (control.name.startsWith(UNSEEN)) select(control, control.preselectedValues);
  }
  // Text that was submitted would show as a fixed entry. It goes back into its box.
  for (const box of controls("textarea")) {
    if (box.regions.length) box.setValue(box.selectedValues().join("\n"));
    for (const entry of [...box.regions]) box.remove(entry);
  }
  // The editor draws later. Until then no box can take the cursor, and its letters would choose classes.
  while (!questions().some(({ elementRef }) => elementRef.current?.isConnected))
    await new Promise((resolve) => setTimeout(resolve, 5));
}

/** The tasks that this person has seen, oldest first. */
export const visited = () => stream.lsf.taskHistory.map(({ taskId }) => taskId);

export const guidelines = () => stream.instruction;

/** By control, the ticked values or the text. */
export const entries = () =>
  Object.fromEntries([
    ...questions().map((control) => [control.name, control.selectedValues()]),
    ...controls("textarea").map((box) => [box.name, box._value]),
    [REVISION, revision],
  ]);

/** The entries for a draft. An untouched transcript is left out, since the task may have a newer one later. */
export function draftEntries(asLoaded) {
  const { [TRANSCRIPT]: typed, [REVISION]: _, ...others } = entries();
  return typed === asLoaded[TRANSCRIPT] ? others : entries();
}

export function restore(kept) {
  if (TRANSCRIPT in kept) revision = kept[REVISION] ?? [];
  for (const control of questions()) if (control.name in kept) select(control, kept[control.name]);
  for (const box of controls("textarea")) if (box.name in kept) box.setValue(kept[box.name]);
}

function select(control, values) {
  control.setResult(values);
  control.updateResult();
}

/** What is entered, as an annotation's result. A skip sends the form's stamp alone. */
export function result({ skip }) {
  const ticked = controls("choices")
    .filter(
      (control) => control.name === STAMP || (!skip && questions().includes(control) && control.isVisible),
    )
    .map((control) => [control, "choices", control.selectedValues()]);
  const typed = controls("textarea").map((box) => [box, "text", box._value && !skip ? [box._value] : []]);
  const named = controls("choices")
    .filter(({ name }) => name === REVISION && !skip)
    .map((control) => [control, "choices", revision]);
  return [...ticked, ...typed, ...named]
    .filter(([, , values]) => values.length)
    .map(([{ name, toname, type }, field, values]) => ({
      id: name,
      from_name: name,
      to_name: toname,
      type,
      value: { [field]: values },
    }));
}

/** The first question that still needs an answer, if any. */
export function unanswered() {
  const control = questions().find(
    ({ required, isVisible, isSelected }) => required && isVisible && !isSelected,
  );
  return control && { message: control.requiredmessage, element: control.elementRef.current };
}

export function choiceWithKey(key) {
  const shown = questions().flatMap((control) => (control.isVisible ? control.tiedChildren : []));
  return shown.find((choice) => choice.hotkey === key);
}

export function focusBox(name) {
  const box = document.querySelector(`.toxcurate${name} textarea`);
  box?.focus();
  box?.setSelectionRange(box.value.length, box.value.length);
}
