/** Returns a WAV Blob of `chunks`, which are Int16Arrays of mono samples. */
export function encodeWav({ chunks, sampleCount, sampleRate }) {
  const dataBytes = 2 * sampleCount;
  const toUint16 = (value) => Uint16Array.of(value);
  const toUint32 = (value) => Uint32Array.of(value);
  const [encoding, channels, bytesPerSample, bitsPerSample] = [1, 1, 2, 16].map(toUint16);
  const header = [
    "RIFF", toUint32(36 + dataBytes), "WAVE",
    "fmt ", toUint32(16), encoding, channels, toUint32(sampleRate), toUint32(2 * sampleRate),
    bytesPerSample, bitsPerSample,
    "data", toUint32(dataBytes),
  ];
  return new Blob([...header, ...chunks], { type: "audio/wav" });
}
