// Keyboard shortcuts for the main form of a page.

const CONTROLS = "a, button, input, select, summary, textarea";

// Binds keyboard shortcuts for `form`. `getAction` maps a keydown event to a function, or to a
// falsy value for the browser's default. The listener is on the document because a click on plain
// text moves the focus to the body. Key events from controls outside `form` are ignored.
export function bindShortcuts(form, getAction) {
  document.addEventListener("keydown", (event) => {
    if (!form.contains(event.target) && event.target.closest(CONTROLS)) return;
    const action = getAction(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
