// Keyboard control of the review form. Letter shortcuts are inactive in text and number fields.

import { bindShortcuts } from "./shortcuts.js";

const form = document.getElementById("review");
const phoneInputs = [...form.querySelectorAll("[name=wrong]")];
let currentIndex = Math.max(0, phoneInputs.findIndex((input) => input.checked));

// Roving tabindex: the phone checkboxes share one tab stop, because a passage has hundreds.
function setCurrentIndex(index) {
  phoneInputs[currentIndex]?.setAttribute("tabindex", -1);
  currentIndex = index;
  phoneInputs[currentIndex]?.removeAttribute("tabindex");
}

const focusPhone = (index) => phoneInputs.at(index % phoneInputs.length)?.focus();
const isPhoneFocused = () => document.activeElement === phoneInputs[currentIndex];

function focusNextFlagged() {
  const flaggedInputs = phoneInputs.filter((input) => input.checked || input.closest(".flagged"));
  const startIndex = isPhoneFocused() ? currentIndex : -1;
  (flaggedInputs.find((input) => phoneInputs.indexOf(input) > startIndex) ?? flaggedInputs[0])?.focus();
}

const KEY_ACTIONS = {
  arrowright: () => focusPhone(currentIndex + isPhoneFocused()),
  arrowleft: () => focusPhone(currentIndex - isPhoneFocused()),
  f: focusNextFlagged,
  w: () => phoneInputs[currentIndex]?.closest("[role=group]").querySelector("[data-play]")?.click(),
  m: () => form.elements.op.focus(),
  c: () => form.elements.comment.focus(),
};
for (const control of form.querySelectorAll("[data-key]")) KEY_ACTIONS[control.dataset.key] = () => control.click();

function getAction({ key, target, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey) return key === "Enter" && KEY_ACTIONS.s;
  if (key === "Escape") return () => form.querySelector("[data-key=p]").focus();
  // Leave the arrow keys to a focused audio element, which uses them to seek.
  if (target.matches("audio") && key.startsWith("Arrow")) return null;
  return !altKey && !target.matches("textarea, [type=number]") && KEY_ACTIONS[key.toLowerCase()];
}

bindShortcuts(form, getAction);
form.addEventListener("focusin", ({ target }) => {
  if (target.name === "wrong") setCurrentIndex(phoneInputs.indexOf(target));
});
// Chromium's audio controls swallow key events, so a click on them must not keep the focus.
form.querySelector("audio")?.addEventListener("focus", ({ target }) => {
  if (!target.matches(":focus-visible")) form.querySelector("[data-key=p]").focus({ preventScroll: true });
});
phoneInputs.forEach((input) => input.setAttribute("tabindex", -1));
setCurrentIndex(currentIndex);
