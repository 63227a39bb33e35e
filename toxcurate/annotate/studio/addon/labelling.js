// Runs on the labelling page: the keys that a Label Studio form cannot bind by itself.
// form.py lists them for the annotator.
(() => {
  const find = (selector) => document.querySelector(selector);
  const dismissed = new WeakSet(); // These stay on the page while they fade.
  const openDialog = (selector) =>
    [...document.querySelectorAll(selector)].find(
      (dialog) => dialog.checkVisibility() && !dismissed.has(dialog),
    );
  const clickButton = (label) =>
    [...document.querySelectorAll("button")].find((button) => button.textContent === label)?.click();

  function focusBox(name) {
    const box = find(`.toxcurate${name} textarea`);
    // Text that was submitted before is shown with an edit button in place of the box.
    if (!box) return find(`.toxcurate${name} [aria-label="Edit Region"]`)?.click();
    box.focus();
    box.setSelectionRange(box.value.length, box.value.length);
  }

  function playOrPause() {
    const player = find(".toxcurate-form :is(video, audio)");
    if (player?.paused) player.play();
    else player?.pause();
  }

  const actions = {
    Enter: () => find('button[name="submit"]:enabled, button[name="update"]:enabled')?.click(),
    " ": playOrPause,
    F2: () => focusBox("_transcript"),
    F4: () => focusBox("_rationale"),
    "?": () => clickButton("Instructions"),
    ArrowLeft: () => find('[data-testid="prev-task"]:enabled')?.click(),
    ArrowRight: () => find('[data-testid="next-task"]:not([aria-label^="Postpone"])')?.click(),
  };

  function actionFor(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return null;
    // Any key closes a warning and then does its own work, so a fast typist's next Enter submits.
    const warning = openDialog(".ant-modal-wrap:has(.ant-modal-confirm-warning)");
    if (warning) {
      dismissed.add(warning);
      warning.querySelector(".ant-modal-confirm-btns button").click();
      if (event.key === "Enter") return () => {};
    }
    if (openDialog(".ant-modal-wrap, .lsf-modal-ls")) return null;
    if (!event.target.matches('textarea, input[type="text"]')) return actions[event.key];
    // In a box, Enter or Escape hands the keyboard back to the form and keeps the text.
    if (event.shiftKey || !["Enter", "Escape"].includes(event.key)) return null;
    return () => {
      event.target.blur(); // Text that was submitted before is saved on this,
      document.body.click(); // and its editor closes on this.
    };
  }

  window.addEventListener(
    "keydown",
    (event) => {
      const action = actionFor(event);
      if (!action) return;
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat) action();
    },
    true,
  );

  // Every other view of the app is closed to annotators: leaving the queue leads to the start page.
  const pushState = history.pushState.bind(history);
  history.pushState = (state, title, url) => {
    if (String(url).includes("labeling=1")) pushState(state, title, url);
    else location.assign("/");
  };
})();
