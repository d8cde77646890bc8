// Reviewing from the keyboard. The keys act on the annotation that holds the focus.

import { ignoreRepeatedSubmits } from "../rating/presses.js";

const entries = [...document.querySelectorAll("[data-entry]")];

ignoreRepeatedSubmits();

// A decision loads the page again, which would empty the other captions' comments.
for (const box of document.querySelectorAll("[name=comment]")) {
  const key = `earmark:comment:${box.form.action}:${box.form.elements.version.value}`;
  box.value ||= sessionStorage.getItem(key) ?? "";
  box.addEventListener("input", () => sessionStorage.setItem(key, box.value));
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  const current = event.target.closest("[data-entry]");
  if (isTyping && event.key === "Escape" && !event.isComposing) current?.focus();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;

  const key = event.key.toLowerCase();
  const step = { j: 1, k: -1 }[key];
  if (step) return entries[Math.max(0, entries.indexOf(current) + step)]?.focus();
  if (event.repeat || !/^[a-z]$/.test(key)) return;
  const control = current?.querySelector(key === "p" ? ".listen" : `[data-key=${key}]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});
