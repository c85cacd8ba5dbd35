// Audio playback: model audio (recorded or synthesized) and segments of a learner's recording.

import { encodeWav } from "./wav.js";

const SLOW_RATE = 0.65;
const MARGIN_SECONDS = 0.06;
const PREFERRED_LOCALES = ["nl-nl", "en-us"];
const VOICES_TIMEOUT_MS = 1000;

const modelAudio = new Audio();
const synthesis = window.speechSynthesis;
let stopTimer;

/** Stops speech synthesis and pauses every audio element other than `exceptAudio`. */
export function stopPlayback(exceptAudio) {
  if (!exceptAudio) clearTimeout(stopTimer);
  if (synthesis?.speaking) synthesis.cancel();
  for (const audio of [modelAudio, ...document.querySelectorAll("audio")]) {
    if (audio !== exceptAudio) audio.pause();
  }
}

/** Encodes `recording` as WAV, sets it as the source of the `audio` element, and returns the Blob. */
export function loadRecording(audio, recording) {
  const file = encodeWav(recording);
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(file);
  return file;
}

/** Plays `audio` between `from` and `to`, in seconds. By default it plays the whole recording. */
export async function playSegment(audio, from = 0, to = null) {
  stopPlayback();
  audio.currentTime = Math.max(0, from - MARGIN_SECONDS);
  if (!(await tryPlay(audio)) || to === null) return;
  const stopAtEnd = () => {
    const remainingSeconds = Number(to) + MARGIN_SECONDS - audio.currentTime;
    if (remainingSeconds <= 0) audio.pause();
    else if (!audio.paused) stopTimer = setTimeout(stopAtEnd, Math.max(5, 900 * remainingSeconds));
  };
  stopAtEnd();
}

/**
 * Plays the audio at the URL `recording`, or else synthesizes the text `say`. Resolves to false if
 * neither is possible.
 */
export async function playModelAudio({ say, language, recording, slow }) {
  stopPlayback();
  const rate = slow === undefined ? 1 : SLOW_RATE;
  if (recording) {
    modelAudio.src = recording;
    modelAudio.playbackRate = rate;
    if ((await tryPlay(modelAudio)) || !modelAudio.error) return true;
  }
  const voice = await findVoice(language);
  if (!voice) return false;
  const utterance = new SpeechSynthesisUtterance(say);
  synthesis.speak(Object.assign(utterance, { voice, lang: voice.lang, rate }));
  return true;
}

// Resolves to whether playback started. `play()` also rejects when `pause()` interrupts it.
const tryPlay = (audio) => audio.play().then(() => true, () => false);

async function findVoice(language) {
  if (!synthesis) return null;
  if (!synthesis.getVoices().length) {
    await new Promise((resolve) => {
      synthesis.onvoiceschanged = resolve;
      setTimeout(resolve, VOICES_TIMEOUT_MS);
    });
  }
  // Android reports locales as nl_NL. Remote voices are excluded: they send the text to a vendor.
  const getLocale = (voice) => voice.lang.toLowerCase().replace("_", "-");
  const voices = synthesis.getVoices().filter((v) => v.localService && getLocale(v).split("-")[0] === language);
  const preferred = voices.filter((voice) => PREFERRED_LOCALES.includes(getLocale(voice)));
  return preferred.find((voice) => voice.default) ?? preferred[0] ?? voices[0];
}
