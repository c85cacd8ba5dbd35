// <take-recorder>: records a take, shows reading progress, submits it and shows the feedback.

import { RecordingControls, cloneNotice, recorderConfig } from "./recording-controls.js";
import { requiresReload } from "./upload.js";
import { Take } from "./take.js";
import { encodeWav } from "./wav.js";

// The page stops a take after this long without a detected word. The server ends all other takes.
const NO_SPEECH_TIMEOUT_SECONDS = 20;
// If the server's online alignment lags by more than this, the user is asked to press Stop.
const MAX_ALIGNMENT_LAG_SECONDS = 3;
const PROBLEM_BY_ERROR_CODE = {
  busy: "wait",
  too_many_requests: "wait",
  idle: "server",
  not_stored: "server",
  internal: "server",
  too_large: "too_big",
};
const TAKE_FIELDS = ["prompt", "language", "text", "sitting", "assignment", "phones", "flagged"];

async function fillNotice(notice, take, fileUrl, message = "") {
  notice.querySelector("[data-message]")?.replaceChildren(message);
  notice.querySelector("[download]")?.setAttribute("href", fileUrl);
  notice.querySelector("[data-resend]")?.addEventListener("click", () => take.retryNow());
  const isSaved = await take.savedLocally;
  for (const text of notice.querySelectorAll("[data-saved-locally]")) {
    text.hidden = text.dataset.savedLocally !== `${isSaved}`;
  }
}

class TakeRecorder extends RecordingControls {
  #take;
  #hasAlignedWords;
  #alignedSeconds;
  #nextWord;
  #fileUrl;
  /** The current take, while its notice in `.problems` says that it is unsent. */
  #delayedTake;
  /** The notice of each take that was still unsent when the learner began another. */
  #earlierNotices = new Map();

  constructor() {
    super();
    this.addEventListener("change", ({ target }) => target.type === "file" && this.#uploadFile(target));
  }

  start() {
    this.#detachDelayedTake();
    return super.start();
  }

  onStarted() {
    const take = this.#createTake();
    take.onProgress = (progress) => this.#take === take && this.#showProgress(progress);
    take.startStreaming(this.recording);
    this.scrollIntoView({ block: this.querySelector(".long") ? "start" : "nearest" });
  }

  onSamples(samples) {
    this.#take.sendSamples(samples);
    this.classList.toggle("lagging", this.seconds - this.#alignedSeconds > MAX_ALIGNMENT_LAG_SECONDS);
    if (this.#hasAlignedWords || this.seconds < NO_SPEECH_TIMEOUT_SECONDS) return;
    // A lagging server may not have reached the speech yet, so also require evidence of silence.
    if (this.#alignedSeconds >= NO_SPEECH_TIMEOUT_SECONDS || this.levelMeter.problem === "silence") this.stop();
  }

  async onStopped() {
    const { interrupted, levelMeter: { problem } } = this;
    const result = await this.#submitTake(encodeWav(this.recording));
    // The page reports clipping and a silent microphone; the server's result reports noise.
    if (result && problem === "clipping") this.showProblem(problem);
    if (result?.status === "no_speech" && problem === "silence") this.showProblem(problem);
    if (result && interrupted) this.showProblem("interrupted");
  }

  onCancelled() {
    this.#take?.closeSocket();
    this.#highlightWords(0);
  }

  #createTake() {
    this.querySelectorAll("[data-slot]").forEach((slot) => slot.replaceChildren());
    this.#highlightWords(0);
    this.#hasAlignedWords = false;
    this.#alignedSeconds = 0;
    if (!this.#earlierNotices.has(this.#take)) URL.revokeObjectURL(this.#fileUrl);
    const fieldNames = TAKE_FIELDS.filter((name) => this.dataset[name]);
    this.#take = new Take(Object.fromEntries(fieldNames.map((name) => [name, this.dataset[name]])));
    return this.#take;
  }

  #showProgress({ words_read: wordsRead, seconds_heard: seconds, finished }) {
    if (this.state !== "recording") return;
    this.#hasAlignedWords ||= wordsRead > 0;
    this.#alignedSeconds = seconds;
    const next = this.#highlightWords(wordsRead);
    // Scroll only when the next word changes, so that manual scrolling is not overridden.
    if (next !== this.#nextWord) next?.scrollIntoView({ block: "nearest", behavior: "smooth" });
    this.#nextWord = next;
    if (finished) this.stop();
  }

  /** Highlights the first `wordsRead` words and returns the element of the next word. */
  #highlightWords(wordsRead) {
    const words = this.querySelectorAll(".script .spoken");
    words.forEach((word, index) => word.classList.toggle("read", index < wordsRead));
    return words[wordsRead];
  }

  #uploadFile(input) {
    const [file] = input.files;
    input.value = "";
    if (!file) return;
    this.#detachDelayedTake();
    if (file.size > recorderConfig.dataset.maxBytes) return this.showProblem("too_big");
    this.cancel();
    this.#createTake();
    this.showProblem(null);
    this.state = "scoring";
    this.#submitTake(file);
  }

  /** Submits `file`. Resolves to the result, or to undefined after an error or if a newer take began. */
  async #submitTake(file) {
    const take = this.#take;
    const isCurrent = () => this.#take === take && this.state !== "starting";
    const fileUrl = (this.#fileUrl = URL.createObjectURL(file));
    take.onRetryScheduled = (error) => {
      if (!isCurrent() || this.#earlierNotices.has(take)) return;
      this.#delayedTake = take;
      this.#showError(error, take);
    };
    const response = await take.submitRecording(file);
    if (this.#delayedTake === take) this.#delayedTake = undefined;
    if (response.handed_in === false || response.code === "unknown_prompt") this.classList.add("not-handed-in");
    if (response.handed_in) this.classList.remove("not-handed-in");
    const notice = this.#earlierNotices.get(take);
    this.#earlierNotices.delete(take);
    if (!isCurrent()) return this.#showEarlierResponse(notice, response, take, fileUrl);
    notice?.remove();
    if (response.type === "error") return this.#showError(response, take);
    this.#showFeedback(response.html);
    return response.result;
  }

  #showError({ code, message }, take) {
    this.state = "done";
    this.#highlightWords(0);
    const name = PROBLEM_BY_ERROR_CODE[code] ?? code;
    if (this.querySelector(`.problems [data-problem="${name}"]`)) return;
    const notice = this.showProblem(name) ?? this.showProblem("refused");
    fillNotice(notice, take, this.#fileUrl, message);
  }

  /** Moves an unsent take's notice out of `.problems`, because the next take overwrites that element. */
  #detachDelayedTake() {
    this.querySelectorAll('[data-problem="earlier_sent"]').forEach((notice) => notice.remove());
    const take = this.#delayedTake;
    if (!take) return;
    this.#delayedTake = undefined;
    const notice = cloneNotice("earlier_unsent");
    fillNotice(notice, take, this.#fileUrl);
    this.#earlierNotices.set(take, notice);
    this.querySelector(".problems").before(notice);
  }

  #showEarlierResponse(notice, response, take, fileUrl) {
    const errorName = requiresReload(response) ? "earlier_expired" : "earlier_refused";
    const replacement = cloneNotice(response.type === "result" ? "earlier_sent" : errorName);
    fillNotice(replacement, take, fileUrl, response.message);
    notice?.replaceWith(replacement);
  }

  #showFeedback(html) {
    const template = document.createElement("template");
    template.innerHTML = html;
    template.content.querySelector("audio")?.setAttribute("src", this.#fileUrl);
    for (const slot of this.querySelectorAll("[data-slot]")) {
      slot.replaceChildren(template.content.querySelector(`[data-for="${slot.dataset.slot}"]`) ?? "");
    }
    this.showProblem(null);
    this.#highlightWords(0);
    this.state = "done";
    const feedback = this.querySelector(".feedback");
    feedback.focus({ preventScroll: true });
    feedback.scrollIntoView({ block: "nearest" });
  }
}

customElements.define("take-recorder", TakeRecorder);
