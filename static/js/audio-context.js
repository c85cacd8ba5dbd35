// The page's shared AudioContext. The worklet loads with the page, so recording works offline.

let context;
let workletPromise;
let referenceCount = 0;

/** Resolves once the worklet is loaded. After a failure, the next call tries again. */
export function loadWorklet() {
  if (!workletPromise) {
    context = new AudioContext();
    if (!referenceCount) context.suspend().catch(() => {});
    workletPromise = context.audioWorklet.addModule(new URL("pcm-worklet.js", import.meta.url));
    workletPromise.catch(() => {
      // An AudioContext caches a failed module fetch, so the retry needs a new context.
      context.close();
      workletPromise = undefined;
    });
  }
  return workletPromise;
}

/** Resolves to the shared AudioContext. Call it in a click handler: iOS requires a user gesture. */
export async function acquireContext() {
  referenceCount++;
  const loaded = loadWorklet();
  context.resume().catch(() => {});
  await loaded;
  return context;
}

/**
 * Suspends the AudioContext after its last use. Call once per `acquireContext`, even a failed one.
 */
export function releaseContext() {
  if (!--referenceCount) context.suspend().catch(() => {});
}
