// Keyboard control of the rating form: a digit selects a value on one scale and focuses the next.

import { bindShortcuts } from "./shortcuts.js";

const form = document.getElementById("rating");
const clips = [...form.querySelectorAll("audio")];
const scales = [...form.querySelectorAll(".scale")];
const playButton = form.querySelector("[data-key=p]");
let currentScale = scales[0];
let sign = 1;

function playClip(clip) {
  if (!clip) return;
  clip.currentTime = 0;
  // The browser may block autoplay before a user gesture. The user can then press `playButton`.
  clip.play().catch(() => {});
}

function togglePlayback() {
  const playing = clips.find((clip) => !clip.paused);
  if (playing) playing.pause();
  else playClip(clips[0]);
}

function selectRating(digit) {
  const findOption = (value) => currentScale.querySelector(`[value="${value}"]`);
  const input = findOption(sign * digit) ?? (digit === 0 && findOption(10));
  sign = 1;
  if (!input) return;
  input.checked = true;
  // Focus the selected radio button before the next scale, so that a screen reader announces it.
  input.focus();
  const next = scales[scales.indexOf(currentScale) + 1];
  (next?.querySelector(":checked") ?? next?.querySelector("input"))?.focus();
}

function getAction({ key, target, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey) return null;
  // Enter submits the form even when `playButton` has the focus, as it does on page load. The Space
  // and P keys play the recording.
  if (key === "Enter") return !target.closest("a") && (() => form.requestSubmit(document.getElementById("save")));
  if (/^\d$/.test(key)) return () => selectRating(Number(key));
  if (key === "-" || key === "+") return () => (sign = Number(`${key}1`));
  const control = [...form.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === key.toLowerCase());
  return control && (() => control.click());
}

bindShortcuts(form, getAction);
form.addEventListener("focusin", ({ target }) => (currentScale = target.closest(".scale") ?? currentScale));
// Safari does not focus a clicked radio button, and the focus determines `currentScale`.
form.addEventListener("click", ({ target }) => target.matches("input") && target.focus());
playButton.addEventListener("click", togglePlayback);
clips.forEach((clip, index) => {
  const updateHighlight = () => clip.parentElement.classList.toggle("playing", !clip.paused);
  const showPlaybackError = () => (document.getElementById("unplayable").hidden = false);
  clip.addEventListener("play", updateHighlight);
  clip.addEventListener("pause", updateHighlight);
  clip.addEventListener("ended", () => playClip(clips[index + 1]));
  clip.addEventListener("error", showPlaybackError);
  if (clip.error) showPlaybackError();
});
playButton.focus();
playClip(clips[0]);
