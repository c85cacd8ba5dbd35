// Microphone capture. An instance is opened for one take and released after it.

import { acquireContext, loadWorklet, releaseContext } from "./audio-context.js";
import { holdWakeLock } from "./wake-lock.js";

// The browser's audio processing is disabled, because it distorts the speech that is scored.
const AUDIO_CONSTRAINTS = { autoGainControl: false, echoCancellation: false, noiseSuppression: false };
const PROBLEM_BY_ERROR_NAME = {
  NotAllowedError: "denied",
  SecurityError: "denied",
  NotFoundError: "missing",
  OverconstrainedError: "missing",
};
// The worklet of an interrupted AudioContext may never reply to the "stop" message.
const FLUSH_TIMEOUT_MS = 1000;
const IS_SUPPORTED = window.AudioWorkletNode && navigator.mediaDevices;

if (IS_SUPPORTED) loadWorklet();

/** A failure to open the microphone. `problem` is the `data-problem` of the notice to show. */
export class MicrophoneError extends Error {
  constructor(problem, cause) {
    super(problem, { cause });
    this.problem = problem;
  }
}

export class Microphone {
  /** Called with each Int16Array of samples. */
  onSamples = () => {};
  /** Called when the microphone is unplugged or its permission is revoked. */
  onDisconnected = () => {};
  /** Called when `muted` changes. No samples are delivered while it is true. */
  onMuteChange = () => {};

  #context;
  #stream;
  #source;
  #worklet;
  #releaseController = new AbortController();
  #onFlushed = () => {};

  /** Opens the microphone. Call it in a click handler: iOS starts audio only in a user gesture. */
  static async open() {
    if (!window.isSecureContext) throw new MicrophoneError("insecure");
    if (!IS_SUPPORTED) throw new MicrophoneError("unsupported");
    const microphone = new Microphone();
    try {
      await microphone.#connect();
    } catch (error) {
      microphone.#release();
      throw new MicrophoneError(error.problem ?? PROBLEM_BY_ERROR_NAME[error.name] ?? "busy", error);
    }
    return microphone;
  }

  get sampleRate() {
    return this.#context.sampleRate;
  }

  /** Whether the operating system has muted the microphone, as during a telephone call. */
  get muted() {
    return this.#stream.getAudioTracks()[0].muted;
  }

  /** Stops capturing. Resolves once `onSamples` has received the last samples. */
  async close() {
    await new Promise((resolve) => {
      this.#onFlushed = resolve;
      this.#worklet.port.postMessage("stop");
      setTimeout(resolve, FLUSH_TIMEOUT_MS);
    });
    this.#worklet.port.onmessage = null;
    this.#release();
  }

  async #connect() {
    const { signal } = this.#releaseController;
    holdWakeLock(signal);
    this.#context = await acquireContext().catch((error) => {
      throw new MicrophoneError("offline", error);
    });
    this.#worklet = new AudioWorkletNode(this.#context, "pcm", {
      channelCount: 1,
      channelCountMode: "explicit",
    });
    this.#worklet.port.onmessage = ({ data }) => (data ? this.onSamples(data) : this.#onFlushed());
    this.#stream = await navigator.mediaDevices.getUserMedia({ audio: AUDIO_CONSTRAINTS });
    this.#source = this.#context.createMediaStreamSource(this.#stream);
    const [track] = this.#stream.getAudioTracks();
    track.addEventListener("ended", () => this.onDisconnected(), { signal });
    for (const type of ["mute", "unmute"]) track.addEventListener(type, () => this.#updateSource(), { signal });
    document.addEventListener("visibilitychange", () => this.#resumeContext(), { signal });
    // The worklet's output is silent, but some browsers only run nodes connected to the destination.
    this.#worklet.connect(this.#context.destination);
    this.#updateSource();
  }

  // Disconnects the source while muted: a muted track delivers zeros, which would score as a pause.
  #updateSource() {
    if (this.muted) this.#source.disconnect();
    else this.#source.connect(this.#worklet);
    this.#resumeContext();
    this.onMuteChange();
  }

  // iOS suspends the AudioContext during a telephone call or a screen lock.
  #resumeContext() {
    this.#context.resume().catch(() => {});
  }

  #release() {
    this.#releaseController.abort();
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.#source?.disconnect();
    // Stop the worklet's processor, which otherwise stays alive as long as the AudioContext.
    this.#worklet?.port.postMessage("stop");
    this.#worklet?.disconnect();
    releaseContext();
  }
}
