// Wires the evaluator's page together.

import { Player } from "../player/player.js";
import { Drafts } from "../rating/drafts.js";
import { ServerError } from "../rating/server.js";
import { Stopwatch } from "../rating/stopwatch.js";
import * as notices from "./notices.js";
import { ScoreForm } from "./scoring.js";
import { Sitting } from "./sitting.js";

const byId = (id) => document.getElementById(id);
const page = byId("rating");

const player = new Player(page.querySelector(".player"));
const form = new ScoreForm(byId("captions"));
const sitting = new Sitting({
  url: page.dataset.sheets,
  player,
  form,
  drafts: new Drafts(page.dataset.owner),
  stopwatch: new Stopwatch(player),
});

let failed = null;
async function attempt(step) {
  if (page.classList.contains("busy")) return;
  page.classList.add("busy");
  // The server gets the scores as they are now, so they must not change on the way.
  form.isLocked = true;
  notices.clearTrouble();
  failed = null;
  try {
    await step();
  } catch (error) {
    if (!(error instanceof ServerError)) throw error;
    failed = { kind: error.kind, version: error.version, step: sitting.shown ? step : () => sitting.start() };
    byId("work").hidden = !sitting.shown;
    notices.showTrouble(error);
  } finally {
    form.isLocked = false;
    page.classList.remove("busy");
  }
}

form.addEventListener("change", () => {
  sitting.keepDraft();
  notices.clearTrouble();
  failed = null;
});
form.addEventListener("submit", () => attempt(() => sitting.submit()));
byId("skip").addEventListener("click", () => attempt(() => sitting.skip()));
byId("back").addEventListener("click", () => attempt(() => sitting.goBack()));
for (const id of ["leave", "give-way"]) byId(id).addEventListener("click", () => attempt(() => sitting.giveWay()));
byId("overrule").addEventListener("click", () => {
  const { version } = failed;
  attempt(() => sitting.submit(version));
});
byId("retry").addEventListener("click", () => attempt(failed.step));
addEventListener("online", () => failed?.kind === "unreachable" && attempt(failed.step));

for (const button of page.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => {
    player.pause();
    byId(button.dataset.opens).showModal();
  });
}
byId("guidelines").addEventListener("close", ({ target }) => target.querySelector(".listen[aria-pressed=true]")?.click());
byId("flag").addEventListener("submit", ({ target, submitter }) => {
  const { reason, note } = Object.fromEntries(new FormData(target));
  target.reset();
  if (submitter.value === "flag") attempt(() => sitting.skip(reason, note));
});

attempt(() => sitting.start());
