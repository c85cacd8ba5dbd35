/** Keeps the screen on until `signal` aborts. The browser may deny the lock, e.g. on low battery. */
export function holdWakeLock(signal) {
  const requestLock = async () => {
    if (document.hidden) return;
    const lock = await navigator.wakeLock?.request("screen").catch(() => {});
    if (signal.aborted) lock?.release();
    else signal.addEventListener("abort", () => lock?.release());
  };
  // Request the wake lock again on each visibility change: the browser releases it on a hidden
  // page.
  document.addEventListener("visibilitychange", requestLock, { signal });
  requestLock();
}
