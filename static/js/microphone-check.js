// <microphone-check>: records a few seconds and reports on the signal level. Nothing is uploaded.

import { RecordingControls } from "./recording-controls.js";
import { loadRecording } from "./playback.js";

class MicrophoneCheck extends RecordingControls {
  onStopped() {
    this.state = "done";
    loadRecording(this.querySelector("audio"), this.recording);
    this.showProblem(this.levelMeter.problem ?? "none");
  }
}

customElements.define("microphone-check", MicrophoneCheck);
