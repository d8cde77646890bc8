// Practice sheets. An evaluator gets feedback after each; an admin gives the answer that it shows.

import { ignoreRepeatedPress } from "../rating/presses.js";
import { request } from "../rating/server.js";
import { byId, clearError, onClick, page, showProgress, start, unsent } from "../rating/shell.js";
import { SheetForm } from "../studies/form.js";
import { copyOf } from "../studies/parts.js";
import { SheetQueue } from "../studies/sheets.js";

// Only an admin's sheet comes with scores.
const isAdmins = (sheet) => "scores" in sheet;

class PracticeQueue extends SheetQueue {
  fetchOpen() {
    return request("GET", page.dataset.url);
  }

  async fetchOpenAndAhead() {
    return { open: this.open, ahead: null };
  }

  present(sheet, work) {
    [byId("sheet").hidden, byId("feedback").hidden] = [false, true];
    page.querySelector("[data-opens=flag]").hidden = byId("progress").hidden = isAdmins(sheet);
    if (!isAdmins(sheet)) showCount(sheet);
    super.present(sheet, work);
  }

  async send(sheet, { url, scores, version }) {
    const feedback = await request("PUT", url, { scores, version });
    if (isAdmins(sheet)) return this.leave(sheet);
    unsent.drop(sheet.id);
    showFeedback(feedback, sheet.language);
    ignoreRepeatedPress();
  }

  async leave(sheet) {
    if (!isAdmins(sheet)) return super.leave(sheet);
    unsent.drop(sheet.id);
    this.finish();
  }

  finish() {
    location.replace(page.dataset.then);
  }
}

function showCount({ done, count }) {
  showProgress(byId("summary").dataset.text, done, count - done, { number: done + 1, count });
}

function showFeedback({ agrees, captions, explanation }, language) {
  const title = byId("feedback-title");
  title.textContent = agrees ? title.dataset.agrees : title.dataset.differs;
  byId("compared").replaceChildren(...captions.map((caption) => compared(caption, language)));
  Object.assign(byId("explanation"), { textContent: explanation, hidden: !explanation });
  [byId("sheet").hidden, byId("feedback").hidden] = [true, false];
  title.focus();
}

function compared({ text, given, expected }, language) {
  const element = copyOf("compared-caption");
  const [caption, yours, ours] = element.querySelectorAll("p, dd");
  Object.assign(caption, { textContent: text, lang: language });
  [yours.textContent, ours.textContent] = [given, expected];
  element.classList.toggle("differs", given !== expected);
  return element;
}

const queue = new PracticeQueue(new SheetForm(byId("captions")));
queue.form.addEventListener("change", () => clearError());
onClick("continue", () => queue.leave(queue.shown));
// A key that is still held from submitting must not dismiss the feedback.
byId("feedback-title").addEventListener("keydown", ({ key, repeat }) => key === "Enter" && !repeat && byId("continue").click());
start(queue);
