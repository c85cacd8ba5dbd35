// <model-recorder>: records model audio into the `audio` file input of the enclosing form.

import { RecordingControls, recorderConfig } from "./recording-controls.js";
import { loadRecording } from "./playback.js";

class ModelRecorder extends RecordingControls {
  #fileInput = this.closest("form").elements.audio;

  connectedCallback() {
    this.#fileInput.onchange = () => {
      const isTooLarge = this.#fileInput.files[0]?.size > recorderConfig.dataset.maxBytes;
      if (isTooLarge) this.#fileInput.value = "";
      this.showProblem(isTooLarge && "too_big");
    };
  }

  onStopped() {
    const transfer = new DataTransfer();
    transfer.items.add(new File([loadRecording(this.querySelector("audio"), this.recording)], "model.wav"));
    this.#fileInput.files = transfer.files;
    this.state = "done";
    this.showProblem(this.interrupted ? "interrupted" : this.levelMeter.problem);
  }
}

customElements.define("model-recorder", ModelRecorder);
