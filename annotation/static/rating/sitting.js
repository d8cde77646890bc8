// Decides which assignment is on the page, and sends what the rater does with it.

import * as notices from "./notices.js";
import { ServerError } from "./server.js";

const sameText = (draft, { caption, answers }) =>
  draft.caption.trim() === caption.trim() &&
  Object.entries(draft.answers).every(([key, answer]) => answer.trim() === (answers[key] ?? "").trim());

export class Sitting {
  shown = null;
  #open = null; // These two are the server's; `shown` may be an older one, for correction.
  #ahead = null;
  #sentBack = [];
  #putOff = new Set();
  #turn = 0;
  #questions = null; // For the next new clip. A clip that was begun keeps those that it began with.
  #version = 0; // Of the stored caption that the typing started from.

  constructor({ server, drafts, player, form, stopwatch, requireListening }) {
    Object.assign(this, { server, drafts, player, form, stopwatch, requireListening });
  }

  async start() {
    this.#open = await this.server.next();
    this.#note(await this.server.standing());
    await this.#moveOn();
  }

  show(assignment) {
    const stored = assignment.annotation && { ...assignment.annotation, step: 2, heard: true };
    const draft = this.drafts.get(assignment.id) ?? stored ?? {};
    this.shown = assignment;
    this.#version = draft.version ?? stored?.version ?? 0;
    notices.showWork(assignment);
    this.form.fill(draft.questions ?? stored?.questions ?? this.#questions, draft);
    notices.revealComment();
    this.player.load(assignment.clip, { heard: Boolean(draft.heard) });
    this.stopwatch.start(draft.seconds);
  }

  keepDraft() {
    const { step, questions } = this.form;
    if (this.shown) this.drafts.keep(this.shown.id, { ...this.#written(), step, questions });
  }

  async submit() {
    const assignment = this.shown;
    if (this.requireListening && !this.player.heard) throw new ServerError("unheard");
    const written = this.#written();
    const annotation = await this.server.submit(assignment.id, written);
    notices.confirm("saved");
    notices.showWarnings(annotation.warnings);
    this.last = { ...assignment, annotation };
    [this.#version, this.#questions] = [annotation.version, annotation.next_questions];
    this.form.learnAnswers();
    // What was typed while a slow connection carried the request stays, as a correction.
    const isTypedOn = !sameText(this.form.read(), written);
    if (isTypedOn) this.keepDraft();
    await this.#leave({ keepDraft: isTypedOn });
  }

  // After a conflict. A question that this page left empty keeps its stored answer.
  async overrule(version) {
    const { annotation } = await this.server.find(this.shown.id);
    const { answers, caption } = this.form.read();
    const typed = Object.fromEntries(Object.entries(answers).filter(([, answer]) => answer.trim()));
    this.form.fill(this.form.questions, { answers: { ...annotation.answers, ...typed }, caption, step: 2 });
    this.#version = version;
    await this.submit();
  }

  giveWay() {
    return this.#leave();
  }

  async skip() {
    await this.server.skip(this.shown.id).catch(unlessGone);
    notices.confirm("skipped");
    await this.#leave();
  }

  async flag(report) {
    await this.server.flag(this.shown.id, report).catch(unlessGone);
    this.#putOff.add(this.shown.id); // One that was sent back would otherwise come straight back.
    notices.confirm("flagged");
    await this.#leave();
  }

  // One that was sent back returns to the admins as it is, or it would hold its slot for good.
  async cancelCorrection() {
    const { id, annotation } = this.shown;
    if (annotation.state === "returned") {
      const { caption, answers, version, questions } = annotation;
      const asked = (questions ?? this.#questions).items.filter(({ key }) => key in answers);
      const same = Object.fromEntries(asked.map(({ key }) => [key, answers[key]]));
      await this.server.submit(id, { caption, answers: same, version, questions: questions?.id });
    }
    await this.#leave();
  }

  async #leave({ keepDraft = false } = {}) {
    const { id } = this.shown;
    if (!keepDraft) this.drafts.drop(id);
    this.#sentBack = this.#sentBack.filter((other) => other !== id);
    this.shown = null;
    this.player.pause();
    if (this.#ahead?.id === id) this.#ahead = null;
    if (this.#open?.id === id) [this.#open, this.#ahead] = [this.#ahead, null];
    await this.#moveOn();
  }

  // The loaded clip goes on the page at once, and the server is told afterwards.
  async #moveOn() {
    const turn = ++this.#turn;
    const assignment = (await this.#unfinished()) ?? this.#open ?? (this.#open = await this.server.next());
    if (assignment) {
      this.show(assignment);
      this.#catchUp(turn).catch(unlessServerError); // The next submit will show any trouble.
      return;
    }
    const standing = await this.server.standing();
    this.#note(standing);
    const sentBack = await this.#unfinished();
    if (sentBack) this.show(sentBack);
    else notices.showClosing(standing);
  }

  async #catchUp(turn) {
    const { open, ahead, standing } = await this.server.desk();
    if (turn !== this.#turn) return;
    const isWithdrawn = this.shown?.id === this.#open?.id && this.shown?.id !== open?.id;
    [this.#open, this.#ahead] = [open, ahead];
    this.#note(standing);
    if (isWithdrawn && this.shown) return this.#moveOn();
    const isNew = this.shown && !this.shown.annotation && this.form.isBlank;
    if (isNew && this.form.questions.id !== this.#questions.id) this.form.fill(this.#questions, {});
    if (ahead) this.player.preload(ahead.clip);
  }

  // Drafts that were left behind, and captions that were sent back, come before new clips.
  async #unfinished() {
    for (const id of [...this.drafts.ids(), ...this.#sentBack]) {
      if (id === this.#open?.id) return this.#open;
      const assignment = await this.server.find(id);
      if (assignment && isUnfinished(assignment, this.drafts.get(id))) return assignment;
      this.drafts.drop(id);
    }
    return null;
  }

  #note(standing) {
    this.#sentBack = standing.sent_back.filter((id) => !this.#putOff.has(id));
    this.#questions = standing.questions;
    notices.showStanding(standing);
  }

  #written() {
    const basis = { version: this.#version, questions: this.form.questions.id };
    return { ...this.form.read(), ...basis, heard: this.player.heard, seconds: this.stopwatch.read() };
  }
}

function isUnfinished({ state, annotation }, draft) {
  if (annotation?.state === "returned") return true;
  if (!draft || ![draft.caption, ...Object.values(draft.answers)].some(Boolean)) return false;
  return annotation ? annotation.can_correct && !sameText(draft, annotation) : ["open", "ahead", "expired"].includes(state);
}

function unlessGone(error) {
  if (error.kind !== "gone") throw error;
}

function unlessServerError(error) {
  if (!(error instanceof ServerError)) throw error;
}
