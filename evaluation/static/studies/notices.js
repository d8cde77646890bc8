// All that the page tells the evaluator. The words come from the template or the server.

export { clearTrouble, confirm, showTrouble } from "../rating/notices.js";

const byId = (id) => document.getElementById(id);

export function showWorkload({ done, left, mean_seconds }) {
  const summary = byId("summary");
  const figures = { done, left, seconds: Math.round(mean_seconds) };
  const template = done ? summary.dataset.working : summary.dataset.starting;
  summary.textContent = template.replace(/\{(\w+)\}/g, (_, name) => figures[name]);
  Object.assign(byId("progress"), { max: done + left || 1, value: done });
}

// Only a sheet that is being corrected comes with scores.
export function showSheet(sheet, { canGoBack }) {
  byId("work").hidden = !sheet;
  byId("closing").hidden = Boolean(sheet);
  byId("back").hidden = !canGoBack;
  byId("correcting").hidden = !sheet?.scores;
  byId("skip").hidden = Boolean(sheet?.scores);
  byId("leave").hidden = !sheet?.scores;
  if (sheet) scrollTo(0, 0);
  else byId("closing-title").focus();
}

export function showLate(isLate) {
  byId("late").hidden = !isLate;
}
