// The few behaviours that any page can ask for with a data attribute.

// data-live="URL": the element is replaced by what the URL answers. Once the answer no longer
// asks for that, the work it showed is over, and the page reloads to show the result.
async function keepLive(element) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, Number(element.dataset.every ?? 1000)));
    const response = await fetch(element.dataset.live).catch(() => null);
    if (!element.isConnected) return;
    if (!response?.ok) continue;
    const answer = document.createElement("template");
    answer.innerHTML = await response.text();
    const fresh = answer.content.firstElementChild;
    if (!fresh?.dataset.live) return location.replace(location.pathname + location.search);
    if (element.matches(":active") || element.querySelector(":focus-visible")) continue;
    element.replaceWith(fresh);
    element = fresh;
  }
}

// data-listen="URL": plays or pauses in place, one clip at a time.
const sound = new Audio();
let listening = null;
for (const type of ["play", "pause", "ended"]) {
  sound.addEventListener(type, () => listening?.setAttribute("aria-pressed", !sound.paused));
}
function listen(button) {
  if (listening?.dataset.listen === button.dataset.listen && !sound.paused) return sound.pause();
  listening?.setAttribute("aria-pressed", false);
  listening = button;
  sound.src = button.dataset.listen;
  sound.play();
}

// data-copy="ID": copies a text box. Without https there is no clipboard, so it is selected.
async function copy(button) {
  const box = document.getElementById(button.dataset.copy);
  box.select();
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(box.value);
  button.textContent = button.dataset.done;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.listen) listen(button);
  if (button?.dataset.copy) copy(button);
});
document.addEventListener("change", ({ target }) => {
  if (target.form?.matches("[data-submit-on-change]")) target.form.requestSubmit();
});
// data-once: a second click would drop the first answer, and the session that came with it.
document.querySelector("[data-once]")?.addEventListener("submit", ({ target }) => {
  target.querySelector("button").disabled = true;
});
document.querySelectorAll("[data-live]").forEach(keepLive);
document.querySelector("[data-submit-at-once]")?.requestSubmit();
