// The rater's queue: assignments, and earlier captions that come back for correction.

import * as notices from "./notices.js";
import { Queue } from "./queue.js";
import { request, unlessServerError } from "./server.js";
import { announceOutcome, player, showClosing, unsent } from "./shell.js";

// The server may store events in another order.
const eventsKey = (events = []) => String(events.map(({ caption, spans }) => JSON.stringify([caption.trim(), spans])).sort());

const sameText = (work, { caption, answers, events }) =>
  work.caption.trim() === caption.trim() &&
  (!work.events || eventsKey(work.events) === eventsKey(events)) &&
  Object.entries(work.answers).every(([key, answer]) => answer.trim() === (answers[key] ?? "").trim());

export class AssignmentQueue extends Queue {
  #progress = null;
  #questions = null; // For the next new clip. A clip that was begun keeps those that it began with.
  #sentBack = [];
  #flagged = new Set();

  constructor(server, form, draft) {
    super(form);
    Object.assign(this, { server, draft });
  }

  get awaitsDecision() {
    return !this.shown && this.#progress?.is_practice;
  }

  async fetchOpen() {
    const open = await this.server.next();
    this.#update(await this.server.progress());
    return open;
  }

  async fetchOpenAndAhead() {
    const { open, ahead, standing } = await this.server.nextTwo();
    this.#update(standing);
    const isNew = !this.shown.annotation && this.form.isBlank;
    if (isNew && this.form.questions.id !== this.#questions.id) this.form.fill(this.#questions, {});
    if (this.shown.id === open?.id) this.draft.load(open); // It gets its draft on being opened.
    return { open, ahead };
  }

  present(assignment, unsentWork) {
    const stored = assignment.annotation && { ...assignment.annotation, step: 2, heard: true, isDraftOffered: true };
    const work = unsentWork ?? stored ?? {};
    notices.showAssignment(assignment);
    this.form.fill(work.questions ?? stored?.questions ?? this.#questions, { events: stored?.events, ...work });
    if (unsentWork) this.#reword().catch(unlessServerError);
    notices.revealComment();
    player.load(assignment.clip, { heard: Boolean(work.heard) || unsent.wasHeard(assignment.id) });
    this.draft.load(assignment, Boolean(work.isDraftOffered));
  }

  read() {
    const { step, questions } = this.form;
    return { ...this.form.read(), step, questions, heard: player.heard, isDraftOffered: this.draft.isOffered };
  }

  isWhole(work) {
    return Boolean(work.caption.trim());
  }

  versionOf({ annotation }) {
    return annotation?.version ?? 0;
  }

  urlOf({ id }) {
    return this.server.annotationUrl(id);
  }

  async send(assignment, work) {
    const { answers, caption, events, heard, seconds, version } = work;
    const body = { answers, caption, events, heard, seconds, version, questions: work.questions.id, saw_draft: work.isDraftOffered };
    const annotation = await request("PUT", work.url, body);
    announceOutcome("saved");
    notices.showWarnings(annotation.warnings);
    this.last = { ...assignment, annotation };
    this.#questions = annotation.next_questions;
    this.form.learnAnswers();
    // What was typed while a slow connection carried the request stays, as a correction.
    const keepsWork = this.shown?.id === assignment.id && !sameText(this.form.read(), work);
    if (keepsWork) {
      this.version = annotation.version;
      this.keepUnsent();
    }
    await this.leave(assignment, { keepsWork });
  }

  async sendSkip({ id }, report) {
    if (!report) return this.server.skip(id);
    await this.server.flag(id, report);
    this.#flagged.add(id); // One that was sent back would otherwise come straight back.
  }

  // A question that this page left empty keeps its stored answer.
  async overwrite(version) {
    const { annotation } = (await this.server.find(this.shown.id)) ?? {};
    const { answers, ...written } = this.form.read();
    const typed = Object.fromEntries(Object.entries(answers).filter(([, answer]) => answer.trim()));
    this.form.fill(this.form.questions, { ...written, answers: { ...annotation?.answers, ...typed }, step: 2 });
    await super.overwrite(version);
  }

  // One that was sent back returns to the admins as it is, or it would hold its slot for good.
  async cancelCorrection() {
    const { annotation } = this.shown;
    if (annotation.state === "returned") {
      const { caption, answers, version, questions } = annotation;
      const asked = (questions ?? this.#questions).items.filter(({ key }) => key in answers);
      const same = Object.fromEntries(asked.map(({ key }) => [key, answers[key]]));
      await request("PUT", this.urlOf(this.shown), { caption, answers: same, version, questions: questions?.id });
    }
    await this.discard();
  }

  leave(assignment, options) {
    this.#sentBack = this.#sentBack.filter((id) => id !== assignment.id);
    return super.leave(assignment, options);
  }

  // Unsent captions that were left behind, and captions that were sent back, come before new clips.
  async unfinished() {
    if (this.#progress.has_failed) return null;
    for (const id of [...unsent.ids(), ...this.#sentBack]) {
      if (id === this.open?.id) return null;
      const assignment = await this.server.find(id);
      const work = assignment ? this.unsentFor(assignment) : unsent.get(id);
      if (assignment && isUnfinished(assignment, work)) return assignment;
      unsent.drop(id);
    }
    return null;
  }

  finish() {
    showClosing(this.#progress);
  }

  // Unsent work has its questions in the language that the page had then.
  async #reword() {
    const { id } = this.form.questions;
    const questions = id === this.#questions.id ? this.#questions : await this.server.questions(id);
    if (id === this.form.questions.id) this.form.reword(questions);
  }

  #update(progress) {
    [this.#progress, this.#questions] = [progress, progress.questions];
    this.#sentBack = progress.sent_back.filter((id) => !this.#flagged.has(id));
    notices.showRaterProgress(progress);
  }
}

function isUnfinished({ state, annotation }, work) {
  if (annotation?.state === "returned") return true;
  if (!work || ![work.caption, work.events?.length, ...Object.values(work.answers)].some(Boolean)) return false;
  if (annotation) return annotation.can_correct && !sameText(work, annotation);
  return state !== "skipped" || Boolean(work.url); // Another tab's skip does not undo a submit that is still to be sent.
}
