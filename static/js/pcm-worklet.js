// Runs on the audio thread, and posts the microphone's signal as 16-bit samples.
// On any message it stops, and posts the buffered samples followed by null.

const CHUNK_SECONDS = 0.1;

class PcmProcessor extends AudioWorkletProcessor {
  #chunk = new Int16Array(Math.round(sampleRate * CHUNK_SECONDS));
  #sampleCount = 0;
  #isRunning = true;

  constructor() {
    super();
    this.port.onmessage = () => {
      this.#isRunning = false;
      this.#flushChunk();
      this.port.postMessage(null);
    };
  }

  process([[samples = []]]) {
    if (!this.#isRunning) return false;
    for (const sample of samples) {
      this.#chunk[this.#sampleCount++] = Math.max(-32768, Math.min(32767, Math.round(sample * 32768)));
      if (this.#sampleCount === this.#chunk.length) this.#flushChunk();
    }
    return true;
  }

  #flushChunk() {
    if (this.#sampleCount) this.port.postMessage(this.#chunk.slice(0, this.#sampleCount));
    this.#sampleCount = 0;
  }
}

registerProcessor("pcm", PcmProcessor);
