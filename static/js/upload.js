// Uploads a take by HTTP POST, with retries. See docs/websocket.md.

const RETRY_DELAYS_MS = [1000, 2000, 4000, 8000, 15000];
// The minimum upload rate that the server accepts. It determines the request timeout.
const MIN_BYTES_PER_MS = 4;
const RETRYABLE_CODES = ["connection", "idle", "busy", "too_many_requests", "not_stored", "internal"];

export const SCORING_TIMEOUT_MS = 60_000;
export const CONNECTION_ERROR = { type: "error", code: "connection" };
/** Whether the error is an expired session or CSRF token: a retry needs a newly loaded page. */
export const requiresReload = ({ code }) => code === "signed_out" || code === "expired";
export const isRetryable = ({ code }) => RETRYABLE_CODES.includes(code);

/** Returns max(`baseDelayMs`, `retry_after`) plus up to 100% jitter, to spread clients' retries. */
export function computeRetryDelayMs(baseDelayMs, { retry_after: seconds = 0 }) {
  return Math.max(baseDelayMs, 1000 * seconds) * (1 + Math.random());
}

/**
 * Uploads `file` and resolves to the result message or to a non-retryable error message.
 * `onRetryScheduled` receives each retryable error and a function that triggers the retry at once.
 * If `initialError` is given, it replaces the first request, so the upload starts after a delay.
 */
export async function uploadWithRetry(config, fields, file, onRetryScheduled, initialError) {
  let message = initialError ?? (await uploadTake(config, fields, file));
  for (let failureCount = 0; isRetryable(message); failureCount++) {
    const listenerController = new AbortController();
    await new Promise((resolve) => {
      setTimeout(resolve, computeRetryDelayMs(RETRY_DELAYS_MS[failureCount] ?? RETRY_DELAYS_MS.at(-1), message));
      addEventListener("online", resolve, { signal: listenerController.signal });
      onRetryScheduled(message, resolve);
    });
    listenerController.abort();
    message = await uploadTake(config, fields, file);
  }
  return message;
}

async function uploadTake({ postUrl, csrfToken }, fields, file) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  body.append("audio", file, "take");
  try {
    const response = await fetch(postUrl, {
      method: "POST",
      body,
      headers: { "X-CSRFToken": csrfToken },
      signal: AbortSignal.timeout?.(SCORING_TIMEOUT_MS + Math.ceil(file.size / MIN_BYTES_PER_MS)),
    });
    if (response.headers.get("Content-Type") === "application/json") {
      const message = await response.json();
      return message.type ? { retry_after: +response.headers.get("Retry-After"), ...message } : CONNECTION_ERROR;
    }
    // A non-JSON response comes from a proxy, a captive portal or a failed CSRF check.
    const code = { 403: "expired", 413: "too_large" }[response.status];
    return code ? { type: "error", code } : CONNECTION_ERROR;
  } catch {
    return CONNECTION_ERROR;
  }
}
