// Button actions for every page. Clicks are delegated to the document, because feedback HTML is
// inserted after the page has loaded.

import { uploadPendingTakes } from "./pending-takes.js";
import { playModelAudio, playSegment, stopPlayback } from "./playback.js";

const IPA_KEY = "hardop-ipa";
// Accessing `localStorage` throws in a browser that blocks cookies.
const storage = (navigator.cookieEnabled && window.localStorage) || {};
const getElement = (id) => document.getElementById(id);
const cloneTemplate = (id) => getElement(id).content.cloneNode(true);

async function playModelOrShowHelp(button) {
  if (await playModelAudio(button.dataset)) return;
  getElement("no-voice")?.remove();
  const help = cloneTemplate("voice-help").querySelector(`[data-language="${button.dataset.language}"]`);
  help.id = "no-voice";
  const devices = [...help.querySelectorAll("[data-device]")];
  devices.find(({ dataset }) => navigator.userAgent.match(dataset.device)).hidden = false;
  button.closest(".listen").after(help);
}

function playRecording({ dataset: { play, from, to } }) {
  playSegment(getElement(play), from, to);
}

function openWordDialog(button) {
  const [word, retry] = [cloneTemplate(button.dataset.word), cloneTemplate("word-retry")];
  Object.assign(retry.firstElementChild.dataset, getElement(button.dataset.word).dataset);
  getElement("word-panel").replaceChildren(word, retry);
  getElement("word-dialog").showModal();
}

function setIpaVisible(visible) {
  document.documentElement.classList.toggle("with-ipa", visible);
  storage[IPA_KEY] = visible;
}

const ACTIONS = {
  "[data-say]": playModelOrShowHelp,
  "[data-play]": playRecording,
  "[data-word]": openWordDialog,
  "[data-ipa]": () => setIpaVisible(!document.documentElement.classList.contains("with-ipa")),
  "[data-print]": () => print(),
};

document.addEventListener("click", ({ target }) => {
  // A click on the backdrop closes the dialog. Any other click targets one of its children.
  if (target.id === "word-dialog") target.close();
  // Ignore button actions during a recording, because the microphone would capture their audio.
  if (document.body.classList.contains("recording")) return;
  for (const [selector, action] of Object.entries(ACTIONS)) {
    const button = target.closest(`button${selector}`);
    if (button) action(button);
  }
});
document.addEventListener("play", ({ target }) => target.paused || stopPlayback(target), true);
getElement("word-dialog")?.addEventListener("close", ({ target }) => {
  if (target.open) return;
  stopPlayback();
  getElement("word-panel").replaceChildren();
});
addEventListener("pagehide", () => stopPlayback());
if (storage[IPA_KEY] === "true") setIpaVisible(true);
uploadPendingTakes();
