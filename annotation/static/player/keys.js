// Keyboard shortcuts. A button declares its own with aria-keyshortcuts, such as "Alt+K" or "F1",
// so what a screen reader announces is what works. Alt leaves every plain key to the text boxes.

// Safari ends a composition before it sends the Enter that confirmed it, but still marks it 229.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export function nameOf(event) {
  // Option on a Mac, other alphabets and input methods all change `key`; `code` stays Latin.
  const isReadable = /^[ -~]+$/.test(event.key) && !["Dead", "Process"].includes(event.key);
  const key = isReadable ? event.key : event.code.replace(/^(Key|Digit)/, "");
  return `${event.altKey ? "Alt+" : ""}${key.toUpperCase()}`;
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (isComposing(event) && !event.altKey) return;
  const name = nameOf(event);
  const scope = document.querySelector("dialog[open]") ?? document;
  const button = [...scope.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.getAttribute("aria-keyshortcuts").split(" ").includes(name) && !each.closest("[hidden]"),
  );
  if (!button) return;
  event.preventDefault();
  if (!event.repeat || "repeats" in button.dataset) button.click();
});
