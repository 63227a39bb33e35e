// The clip: playing, speed, blur, the lead-in, loading ahead, and trying again when it fails to load.

import * as view from "./view.js";

const PLAYER = ".toxcurate-form :is(video, audio)";
const SPEEDS = [1, 1.25, 1.5, 2, 0.75];
const RETRY_DELAYS_MS = [300, 1500, 4000];

const player = () => document.querySelector(PLAYER);
const leadIn = new Audio();
const failures = new WeakMap(); // by player
let loadedAhead = [];

// The settings last from one visit to the next.
const speed = () => Number(localStorage.getItem("toxcurate speed") ?? 1);
const isBlurred = () => localStorage.getItem("toxcurate blur") === "true";

function applySettings() {
  for (const media of [leadIn, player()].filter(Boolean))
    media.defaultPlaybackRate = media.playbackRate = speed();
  document.body.classList.toggle("toxcurate-blurred", isBlurred());
  document.querySelector('[data-action="speed"] span').textContent = `Speed ${speed()}×`;
  document.querySelector('[data-action="blur"]').ariaPressed = isBlurred();
}

export function changeSpeed() {
  localStorage.setItem("toxcurate speed", SPEEDS[(SPEEDS.indexOf(speed()) + 1) % SPEEDS.length]);
  applySettings();
}

export function toggleBlur() {
  localStorage.setItem("toxcurate blur", !isBlurred());
  applySettings();
}

// A refusal to play is either the browser's rule on sound or a failure to load, which has its own handler.
// It returns no promise, since keys would wait for one as they do for a save.
const play = (media) => void media?.play().catch(() => {});

export function pause() {
  leadIn.pause();
  player()?.pause();
}

export function playOrPause() {
  if (player()?.error) reload(player());
  else if (player()?.paused && leadIn.paused) play(player());
  else pause();
}

/** Plays the sound that comes just before the clip, if there is any, and then the clip from its start. */
export function replayWithLeadIn() {
  if (!player()) return;
  pause();
  player().currentTime = 0;
  if (!player().dataset.leadIn) return play(player());
  leadIn.src = player().dataset.leadIn;
  leadIn.onended = leadIn.onerror = () => play(player());
  view.toast("Lead-in");
  play(leadIn);
}

/** Puts the clips in the browser's cache. */
export function loadAhead(urls) {
  for (const url of urls.filter((url) => !loadedAhead.includes(url))) {
    fetch(url, { priority: "low" })
      .then((reply) => reply.blob())
      .catch(() => {});
  }
  loadedAhead = urls;
}

function reload(media) {
  view.setNotice("clip", null);
  media.load();
}

function retry(media) {
  const count = failures.get(media) ?? 0;
  failures.set(media, count + 1);
  if (count < RETRY_DELAYS_MS.length) {
    setTimeout(() => media.isConnected && media.error && reload(media), RETRY_DELAYS_MS[count]);
  } else {
    view.setNotice("clip", {
      title: "The clip did not load.",
      text: "Check your connection. If other clips play and this one never does, skip it and tell the curator.",
      actions: { "Try again": () => reload(media) },
    });
  }
}

// Media events do not bubble, and each item brings a new player.
for (const [type, handle] of Object.entries({
  error: retry,
  loadstart: applySettings,
  play: () => leadIn.pause(),
})) {
  document.addEventListener(type, ({ target }) => target.matches?.(PLAYER) && handle(target), true);
}
applySettings();
