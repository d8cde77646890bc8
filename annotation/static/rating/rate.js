// Wires the rater's page together.

import { Player } from "../player/player.js";
import { Drafts } from "./drafts.js";
import { AnnotationForm } from "./form.js";
import * as notices from "./notices.js";
import { ServerError, serverAt } from "./server.js";
import { Sitting } from "./sitting.js";
import { Stopwatch } from "./stopwatch.js";

const byId = (id) => document.getElementById(id);
const page = byId("rating");

const server = serverAt(page.dataset.assignments);
const player = new Player(page.querySelector(".player"));
const form = new AnnotationForm(byId("annotation"), JSON.parse(byId("earlier-answers").textContent));
const sitting = new Sitting({
  server,
  player,
  form,
  drafts: new Drafts(page.dataset.owner),
  stopwatch: new Stopwatch(player),
  requireListening: "requireListening" in page.dataset,
});

// One step at a time, so that a double click sends one request. A step that fails can be retried.
let failed = null;
async function attempt(step) {
  if (page.classList.contains("busy")) return;
  page.classList.add("busy");
  notices.clearTrouble();
  failed = null;
  try {
    await step();
  } catch (error) {
    if (!(error instanceof ServerError)) throw error;
    // With no clip on the page, the step itself went through, and it is the next clip that is lacking.
    failed = { kind: error.kind, version: error.version, step: sitting.shown ? step : () => sitting.start() };
    if (!sitting.shown) byId("work").hidden = true;
    notices.showTrouble(error);
  } finally {
    page.classList.remove("busy");
  }
}
const onClick = (id, step) => byId(id).addEventListener("click", () => attempt(step));

form.addEventListener("change", () => {
  sitting.keepDraft();
  if (failed) failed.isOutdated = true; // Half a sentence must not be sent when the network returns.
});
form.addEventListener("submit", () => attempt(() => sitting.submit()));
player.addEventListener("heard", () => {
  sitting.keepDraft();
  if (failed?.kind === "unheard") notices.clearTrouble();
});
onClick("skip", () => sitting.skip());
onClick("leave", () => sitting.cancelCorrection());
onClick("correct-last", () => sitting.show(sitting.last));
onClick("open-recent", async () => {
  player.pause();
  notices.showRecent(await server.recent(), (chosen) => sitting.show(chosen));
});
onClick("give-way", () => sitting.giveWay());
byId("overrule").addEventListener("click", () => {
  const { version } = failed;
  attempt(() => sitting.overrule(version));
});
byId("retry").addEventListener("click", () => attempt(failed.step));
addEventListener("online", () => failed?.kind === "unreachable" && !failed.isOutdated && attempt(failed.step));

for (const button of page.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => {
    player.pause();
    byId(button.dataset.opens).showModal();
  });
}
// An example must not play on over the rater's own clip.
byId("guidelines").addEventListener("close", ({ target }) => target.querySelector(".listen[aria-pressed=true]")?.click());
byId("flag").addEventListener("submit", ({ target, submitter }) => {
  const report = Object.fromEntries(new FormData(target));
  target.reset();
  if (submitter.value === "flag") attempt(() => sitting.flag(report));
});

attempt(() => sitting.start());
