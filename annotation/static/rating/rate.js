// Starts the rater's page.

import { AssignmentQueue } from "./assignments.js";
import { Draft } from "./draft.js";
import { AnnotationForm } from "./form.js";
import { showRecent } from "./notices.js";
import { serverAt } from "./server.js";
import { attempt, byId, clearError, onClick, page, player, start, unsent } from "./shell.js";

const ASK_FOR_DECISION_MS = 10_000;

const server = serverAt(page.dataset.assignments);
const Form = page.querySelector(".timeline") ? (await import("./timed.js")).TimedForm : AnnotationForm;
const form = new Form(byId("annotation"), JSON.parse(byId("earlier-answers").textContent));
const draft = new Draft(form);
const queue = new AssignmentQueue(server, form, draft);

player.addEventListener("heard", () => {
  draft.update();
  if (queue.shown) unsent.keepHeard(queue.shown.id);
  clearError("refused");
});
onClick("correct-last", () => queue.revisit(queue.last));
onClick("open-recent", async () => {
  player.pause();
  showRecent(await server.recent(), (chosen) => attempt(() => queue.revisit(chosen)));
});
setInterval(() => queue.awaitsDecision && !document.hidden && attempt(() => queue.start()), ASK_FOR_DECISION_MS);
start(queue);
