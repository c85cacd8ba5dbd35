// Base class of the recorder elements: the record button, level meter, timer and notices.
// Subclasses override the `on...` hooks to process the audio. All text comes from templates.

import { LevelMeter } from "./level-meter.js";
import { Microphone } from "./microphone.js";
import { stopPlayback } from "./playback.js";

const METER_RANGE_DB = 60;
// After an automatic stop the button stays disabled this long, so a late click on Stop does not
// start a new take.
const RESTART_DELAY_MS = 700;
// A microphone that has just opened can deliver nothing or zeros, so the state stays "starting" until
// the first nonzero sample. This timeout lets the user stop a microphone that stays silent.
const FIRST_SIGNAL_TIMEOUT_MS = 3000;

/** The <template> with the URLs and limits (in `dataset`) and the notices for all recorders. */
export const recorderConfig = document.getElementById("recorder-config");

export const cloneNotice = (name) => recorderConfig.content.querySelector(`[data-problem="${name}"]`)?.cloneNode(true);

export class RecordingControls extends HTMLElement {
  static #activeInstance;

  /** The audio recorded so far: { chunks, sampleCount, sampleRate }. */
  recording;
  levelMeter;
  /** Whether the microphone was muted or disconnected during this recording. */
  interrupted = false;
  #microphone;
  #stoppedByUser = false;

  constructor() {
    super();
    this.addEventListener("click", ({ target }) => {
      if (!target.closest('.record:not([aria-disabled="true"])')) return;
      const action = { idle: this.start, done: this.start, recording: this.stop }[this.state];
      this.#stoppedByUser = this.state === "recording";
      action?.call(this);
    });
  }

  disconnectedCallback() {
    this.cancel();
  }

  get state() {
    return this.dataset.state;
  }

  set state(state) {
    this.dataset.state = state;
    const isRestartDelayed = state === "done" && !this.#stoppedByUser;
    this.#setDisabled(state === "starting" || state === "scoring" || isRestartDelayed);
    if (isRestartDelayed) setTimeout(() => this.state === "done" && this.#setDisabled(false), RESTART_DELAY_MS);
    document.body.classList.toggle("recording", !!document.querySelector("[data-state=recording]"));
  }

  get seconds() {
    return this.recording.sampleCount / this.recording.sampleRate;
  }

  get maxSeconds() {
    // At 2 bytes per sample, `maxBytes` is reached before `maxSeconds` at sample rates above 48 kHz.
    const sizeLimitSeconds = Math.floor(recorderConfig.dataset.maxBytes / 2 / this.recording.sampleRate);
    return Math.min(this.dataset.maxSeconds ?? recorderConfig.dataset.maxSeconds, sizeLimitSeconds);
  }

  /** Shows and returns the notice whose `data-problem` is `name`. A falsy `name` clears the notice. */
  showProblem(name) {
    const notice = cloneNotice(name);
    this.querySelector(".problems").replaceChildren(notice ?? "");
    notice?.scrollIntoView({ block: "nearest" });
    return notice;
  }

  async start() {
    RecordingControls.#activeInstance?.cancel();
    RecordingControls.#activeInstance = this;
    stopPlayback();
    this.recording = null;
    this.state = "starting";
    this.showProblem(null);
    const microphonePromise = (this.#microphone = Microphone.open());
    try {
      const microphone = await microphonePromise;
      if (this.#microphone === microphonePromise) this.#attachMicrophone(microphone);
    } catch (error) {
      if (!error.problem) throw error;
      this.state = "idle";
      this.showProblem(error.problem);
    }
  }

  async stop() {
    if (this.state !== "recording") return;
    this.state = "scoring";
    this.showProblem(null);
    await (await this.#microphone).close();
    await this.onStopped();
  }

  /** Discards the recording in progress, if any. */
  cancel() {
    if (this.state !== "starting" && this.state !== "recording") return;
    this.#microphone.then((microphone) => microphone.close()).catch(() => {});
    this.#microphone = this.recording = null;
    this.state = "idle";
    this.showProblem(null);
    this.onCancelled();
  }

  onStarted() {}
  onSamples() {}
  onStopped() {}
  onCancelled() {}

  // Uses aria-disabled, because the `disabled` attribute would remove the button's keyboard focus.
  #setDisabled(disabled) {
    this.querySelector(".record").setAttribute("aria-disabled", disabled);
  }

  #attachMicrophone(microphone) {
    const recording = (this.recording = { chunks: [], sampleCount: 0, sampleRate: microphone.sampleRate });
    this.levelMeter = new LevelMeter();
    microphone.onSamples = (samples) => this.recording === recording && this.#appendSamples(samples);
    this.interrupted = false;
    microphone.onDisconnected = () => {
      this.interrupted = true;
      this.#enterRecordingState(recording);
      this.stop();
    };
    microphone.onMuteChange = () => this.recording === recording && this.#showMuted(microphone.muted);
    this.#showLevel(-Infinity);
    this.onStarted();
    setTimeout(() => this.#enterRecordingState(recording), FIRST_SIGNAL_TIMEOUT_MS);
    this.#showMuted(microphone.muted);
  }

  #enterRecordingState(recording) {
    if (this.state === "starting" && this.recording === recording) this.state = "recording";
  }

  #showMuted(muted) {
    if (muted) this.#enterRecordingState(this.recording);
    if (this.state !== "recording") return;
    // A mute counts as an interruption only after the first sample has been recorded.
    this.interrupted ||= muted && this.recording.sampleCount > 0;
    this.showProblem(muted && "muted");
    if (muted) this.#showLevel(-Infinity);
  }

  #appendSamples(chunk) {
    const remainingCount = Math.floor(this.maxSeconds * this.recording.sampleRate) - this.recording.sampleCount;
    if (remainingCount <= 0) return;
    const samples = chunk.subarray(0, remainingCount);
    this.recording.chunks.push(samples);
    this.recording.sampleCount += samples.length;
    const isAtLimit = samples.length === remainingCount;
    if (isAtLimit || samples.some((sample) => sample !== 0)) this.#enterRecordingState(this.recording);
    this.#showLevel(this.levelMeter.addSamples(samples));
    this.onSamples(samples);
    if (isAtLimit) this.stop();
  }

  #showLevel(decibels) {
    const level = Math.max(0, 1 + decibels / METER_RANGE_DB);
    this.querySelector(".level").style.setProperty("--level", level);
    const seconds = Math.floor(this.seconds);
    const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    this.querySelector(".clock").textContent = clock;
  }
}
