// Measures the signal level of a recording, and detects clipping, noise and silence.

const FULL_SCALE = 32768;
const CLIPPING_THRESHOLD = 0.99 * FULL_SCALE;
const MAX_CLIPPED_FRACTION = 0.002;
const MIN_PEAK_DB = -55;
const MAX_NOISE_FLOOR_DB = -45;
const MIN_SNR_DB = 15;

export class LevelMeter {
  #chunkLevelsDb = [];
  #sampleCount = 0;
  #clippedCount = 0;

  /** Adds a chunk of 16-bit `samples` and returns its RMS level in dBFS. */
  addSamples(samples) {
    let energy = 0;
    for (const sample of samples) {
      energy += sample * sample;
      if (Math.abs(sample) >= CLIPPING_THRESHOLD) this.#clippedCount++;
    }
    this.#sampleCount += samples.length;
    const level = 10 * Math.log10(energy / samples.length / FULL_SCALE ** 2 + 1e-12);
    this.#chunkLevelsDb.push(level);
    return level;
  }

  /** The problem detected so far: "clipping", "noise", "silence", or null for none. */
  get problem() {
    if (this.#clippedCount > MAX_CLIPPED_FRACTION * this.#sampleCount) return "clipping";
    const sorted = [...this.#chunkLevelsDb].sort((a, b) => a - b);
    const peak = sorted.at(-2) ?? -Infinity;
    const noiseFloor = sorted[Math.floor(sorted.length / 10)];
    if (peak < MIN_PEAK_DB) return "silence";
    if (peak - noiseFloor >= MIN_SNR_DB) return null;
    return noiseFloor > MAX_NOISE_FLOOR_DB ? "noise" : "silence";
  }
}
