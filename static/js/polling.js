// Handles failed htmx polls, so that a page never shows stale data as current.

const TIMEOUT_MS = 15_000;
// HTTP statuses that mean the resource was deleted or the user lost access to it.
const PERMANENT_ERRORS = [403, 404];

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.timeout = TIMEOUT_MS;
});

document.addEventListener("htmx:beforeOnLoad", (event) => {
  const { status, responseURL } = event.detail.xhr;
  // A page polls its own path, so another response path means that the session has expired and the
  // server redirected to the sign-in page.
  const redirected = new URL(responseURL).pathname !== location.pathname;
  if (!redirected && !PERMANENT_ERRORS.includes(status)) return;
  event.preventDefault();
  location.reload();
});

// Shows #polling-error while htmx requests fail. `xhr.status` is 0 after a network error or a
// timeout.
document.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
  const succeeded = xhr.status >= 200 && xhr.status < 300;
  document.getElementById("polling-error").hidden = succeeded;
  for (const element of document.querySelectorAll("[data-while-polling]")) element.hidden = !succeeded;
});
