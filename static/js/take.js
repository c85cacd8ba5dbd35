// Sends one take to the server over a WebSocket, or else by HTTP POST. See docs/websocket.md.

import { recorderConfig } from "./recording-controls.js";
import { deletePendingTake, savePendingTake } from "./pending-takes.js";
import {
  CONNECTION_ERROR,
  SCORING_TIMEOUT_MS,
  computeRetryDelayMs,
  isRetryable,
  requiresReload,
  uploadWithRetry,
} from "./upload.js";

const RECONNECT_DELAYS_MS = [500, 1000, 2000, 4000, 8000];
// Timeout for server messages: after a network failure a socket can stay open for minutes.
const STALL_TIMEOUT_MS = 8000;

/**
 * Takes that exist only in this page's memory. While any exist, leaving the page needs
 * confirmation.
 */
const unsavedTakes = new Set();
addEventListener("beforeunload", (event) => unsavedTakes.size && event.preventDefault());

export class Take {
  /** Called with each WebSocket message in which the server reports the reader's position. */
  onProgress = () => {};
  /** Called with an error message when sending has failed and will be tried again. */
  onRetryScheduled = () => {};
  retryNow = () => {};
  /** After `submitRecording`: resolves to whether the take was saved in IndexedDB. */
  savedLocally = Promise.resolve(false);

  #fields;
  #socket;
  #isReady = false;
  #lastError;
  #onMessage = () => {};
  #isClosed = false;

  /** `fields` identify the prompt or text, and are sent with the start message or the upload. */
  constructor(fields) {
    // crypto.randomUUID is unavailable in an insecure context, where file uploads must still work.
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    const id = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    this.#fields = { ...fields, id, account: recorderConfig.dataset.account };
  }

  get isStreaming() {
    return this.#isReady && this.#socket.readyState === WebSocket.OPEN;
  }

  /** Opens the socket. A reconnect resends all of `recording` with the same ID, so it is stored once. */
  startStreaming(recording, failureCount = 0) {
    if (this.#isClosed) return;
    const url = `${location.origin.replace(/^http/, "ws")}/ws/take/`;
    const socket = new WebSocket(`${url}?interface=${document.documentElement.lang}`);
    this.#socket = socket;
    this.#isReady = false;
    this.#lastError = undefined;
    socket.onopen = () => {
      socket.send(JSON.stringify({ type: "start", sample_rate: recording.sampleRate, ...this.#fields }));
    };
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "progress") this.onProgress(message);
      if (message.type === "error") this.#lastError = message;
      // Send audio only after "ready", so that an overloaded server receives none.
      if (message.type === "ready") recording.chunks.forEach((chunk) => socket.send(chunk));
      this.#isReady = message.type !== "error";
      this.#onMessage(message);
    };
    socket.onclose = () => {
      this.#onMessage(CONNECTION_ERROR);
      const [delay, cause] = [RECONNECT_DELAYS_MS[failureCount], this.#lastError ?? CONNECTION_ERROR];
      if (!delay || !isRetryable(cause)) return;
      setTimeout(() => this.startStreaming(recording, failureCount + 1), computeRetryDelayMs(delay, cause));
    };
  }

  sendSamples(samples) {
    if (this.isStreaming) this.#socket.send(samples);
  }

  closeSocket() {
    this.#isClosed = true;
    this.#socket?.close();
  }

  /** Ends the stream or uploads `file`. Resolves to the result message or a non-retryable error. */
  async submitRecording(file) {
    unsavedTakes.add(this);
    // Only microphone takes are saved locally. A file that the user chose is already on disk.
    if (this.#socket) this.savedLocally = savePendingTake(this.#fields, file);
    this.savedLocally.then((isSaved) => isSaved && unsavedTakes.delete(this));
    let response = this.isStreaming ? await this.#sendStopMessage() : undefined;
    this.closeSocket();
    if (!response || isRetryable(response) || requiresReload(response)) response = await this.#uploadFile(file);
    unsavedTakes.delete(this);
    if (!requiresReload(response)) this.#deleteLocalCopy();
    return response;
  }

  #uploadFile(file) {
    const onRetryScheduled = (error, retryNow) => {
      this.retryNow = retryNow;
      this.onRetryScheduled(error);
    };
    const backoffError = this.#lastError?.retry_after ? this.#lastError : undefined;
    return uploadWithRetry(recorderConfig.dataset, this.#fields, file, onRetryScheduled, backoffError);
  }

  #deleteLocalCopy() {
    this.savedLocally.then((isSaved) => isSaved && deletePendingTake(this.#fields.id));
  }

  #sendStopMessage() {
    const socket = this.#socket;
    socket.send(JSON.stringify({ type: "stop" }));
    return new Promise((resolve) => {
      let timer;
      const resetTimeout = (timeoutMs) => {
        const bufferedBytes = socket.bufferedAmount;
        clearTimeout(timer);
        // Extend the timeout while the send buffer drains: an upload would restart from the first byte.
        timer = setTimeout(() => {
          if (socket.bufferedAmount < bufferedBytes) resetTimeout(timeoutMs);
          else resolve(CONNECTION_ERROR);
        }, timeoutMs);
      };
      this.#onMessage = (message) => {
        if (message.type === "received") this.#deleteLocalCopy();
        if (message.type === "result" || message.type === "error") resolve(message);
        else resetTimeout(message.type === "received" ? SCORING_TIMEOUT_MS : STALL_TIMEOUT_MS);
      };
      resetTimeout(STALL_TIMEOUT_MS);
    });
  }
}
