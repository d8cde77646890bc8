// What the rater's and the evaluator's pages share: the player, the rules, errors, skip and flag.

import { Player } from "../player/player.js";
import { ServerError } from "./server.js";
import { Stopwatch } from "./stopwatch.js";
import { UnsentWork } from "./unsent.js";

export const byId = (id) => document.getElementById(id);
export const page = byId("rating");
export const player = new Player(page.querySelector(".player"));
export const stopwatch = new Stopwatch(player);
export const unsent = new UnsentWork(page.dataset.owner);

let queue = null;
let failed = null; // The last step, if it went wrong.

// `work` is a Queue, which has a method for each button below.
export function start(work) {
  queue = work;
  queue.form.addEventListener("change", () => {
    if (queue.shown) queue.keepUnsent();
    if (failed) failed.isOutdated = true; // Half a sentence must not be sent when the network returns.
  });
  queue.form.addEventListener("submit", () => attempt(() => queue.submit()));
  attempt(() => queue.start());
}

// One step at a time, so that a double click sends one request.
export async function attempt(step) {
  if (page.classList.contains("busy")) return;
  page.classList.add("busy");
  queue.form.isLocked = true;
  clearError();
  try {
    await step();
  } catch (error) {
    if (!(error instanceof ServerError)) throw error;
    if (error.page) return location.replace(`${error.page}?${new URLSearchParams({ next: location.pathname })}`);
    // With no clip on the page, the step itself went through, and it is the next clip that is lacking.
    failed = { ...error, step: queue.shown ? step : () => queue.start() };
    if (!queue.shown) byId("work").hidden = true;
    showError(error);
    if (error.kind === "refused") refreshRules();
  } finally {
    queue.form.isLocked = false;
    page.classList.remove("busy");
  }
}

// Asks for this page again, which the server sends only if its rules or its language have changed.
export async function refreshRules() {
  const request = { headers: { "If-None-Match": page.dataset.etag }, cache: "no-store", redirect: "manual" };
  const response = await fetch(location.pathname, request).catch(() => null);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text().catch(() => ""), "text/html");
  if (!fresh.getElementById("rating")) return;
  const layoutOf = (of) => `${of.documentElement.lang} ${Boolean(of.querySelector(".timeline.editor"))}`;
  if (layoutOf(fresh) !== layoutOf(document)) return location.reload();
  page.dataset.etag = fresh.getElementById("rating").dataset.etag;
  for (const part of fresh.querySelectorAll("[data-from-rules]")) byId(part.id).replaceWith(part);
}

export const onClick = (id, step) => byId(id).addEventListener("click", () => attempt(step));

// `summary` may name {done}, {left} and any of `figures`.
export function showProgress(summary, done, left, figures = {}) {
  const values = { done, left, ...figures };
  byId("summary").textContent = summary.replace(/\{(\w+)\}/g, (_, name) => values[name]);
  Object.assign(byId("progress"), { max: done + left || 1, value: done });
}

export function showWork({ isCorrection }) {
  scrollTo(0, 0);
  [byId("work").hidden, byId("closing").hidden] = [false, true];
  byId("correcting").hidden = byId("leave").hidden = !isCorrection;
  byId("skip").hidden = isCorrection;
}

export function showClosing({ closing, completion_code = "", completion_url = "" } = {}) {
  const isNews = byId("closing").hidden || (closing && closing !== byId("closing-text").textContent);
  [byId("work").hidden, byId("closing").hidden] = [true, false];
  if (closing) byId("closing-text").textContent = closing;
  byId("completion").hidden = byId("completion-link").hidden = !completion_code;
  byId("completion-code").textContent = completion_code;
  byId("completion-link").href = completion_url;
  if (isNews) byId("closing-title").focus();
}

function showError({ kind, message }) {
  byId("error").hidden = false;
  byId("error-text").textContent = message || byId("error").dataset[kind];
  byId("sign-in").hidden = kind !== "signedOut";
  byId("retry").hidden = !["unreachable", "failed"].includes(kind);
  byId("overwrite").hidden = byId("discard").hidden = kind !== "conflict";
  byId("go-on").hidden = kind !== "gone" || !queue.shown;
  byId("reload").hidden = kind !== "forbidden";
  byId("error").scrollIntoView({ block: "nearest" });
}

// With `kind`, only an error of that kind.
export function clearError(kind = failed?.kind) {
  if (kind === failed?.kind) [byId("error").hidden, failed] = [true, null];
}

export function announceOutcome(outcome) {
  byId("status").replaceChildren();
  announce(byId("status").dataset[outcome]);
}

// For screen readers. A new element is read out even when its text is the same as the last.
export function announce(text) {
  byId("status").append(Object.assign(document.createElement("span"), { textContent: `${text} ` }));
}

onClick("skip", () => queue.skip());
onClick("leave", () => queue.cancelCorrection());
onClick("discard", () => queue.discard());
onClick("go-on", () => queue.discard());
byId("overwrite").addEventListener("click", () => attempt(queue.overwrite.bind(queue, failed.version)));
byId("retry").addEventListener("click", () => attempt(failed.step));
addEventListener("online", () => failed?.kind === "unreachable" && !failed.isOutdated && attempt(failed.step));

for (const button of page.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => {
    player.pause();
    byId(button.dataset.opens).showModal();
  });
}
// An example must not play on over the clip.
byId("guidelines").addEventListener("close", ({ target }) => target.querySelector(".listen[aria-pressed=true]")?.click());
byId("flag").addEventListener("submit", ({ target, submitter }) => {
  const report = Object.fromEntries(new FormData(target));
  target.reset();
  if (submitter.value === "flag") attempt(() => queue.skip(report));
});
