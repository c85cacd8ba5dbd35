// Plays learners' recordings of example words for one phone in sequence, on the teacher's
// dashboard. Any click cancels the sequence.

import { playSegment } from "./playback.js";

const GAP_MS = 450;
let currentRunId = 0;

async function playAll() {
  const runId = ++currentRunId;
  for (const { dataset } of document.querySelectorAll("#examples [data-play]")) {
    if (currentRunId !== runId) return;
    const audio = document.getElementById(dataset.play);
    await playSegment(audio, dataset.from, dataset.to);
    // The browser blocked autoplay. The user can start playback with the #play-all button.
    if (audio.paused) return;
    await new Promise((resolve) => audio.addEventListener("pause", resolve, { once: true }));
    await new Promise((resolve) => setTimeout(resolve, GAP_MS));
  }
}

document.addEventListener("click", ({ target }) => (target.id === "play-all" ? playAll() : currentRunId++));
playAll();
