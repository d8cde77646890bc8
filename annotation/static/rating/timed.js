// The form of a timed project: first the events and, optionally, the questions; then the caption.

import { Editor } from "../timeline/editor.js";
import { clock } from "../timeline/view.js";
import { AnnotationForm } from "./form.js";
import { ignoreRepeatedPress } from "./presses.js";
import { byId, page, player } from "./shell.js";

export class TimedForm extends AnnotationForm {
  editor = new Editor(page.querySelector(".timeline"), player);
  #uncovered = null; // The loud stretch that the rater is being asked about.
  #hasAsked = false;

  constructor(...options) {
    super(...options);
    const { editor } = this;
    editor.addEventListener("done", () => this.turnTo(2));
    editor.addEventListener("change", () => {
      if (this.#uncovered) this.#pointOut(this.#findUncovered());
      byId("unnamed").hidden ||= this.#firstUnnamed() < 0;
      this.dispatchEvent(new Event("change"));
    });
    byId("hear-uncovered").addEventListener("click", () => editor.sound.playSpan(this.#uncovered));
    byId("mark-uncovered").addEventListener("click", () => editor.addSpan(editor.events.length, this.#uncovered));
    byId("optional").firstElementChild.addEventListener("click", () => {
      if (!byId("optional").open) setTimeout(() => this.inputs[0].focus()); // Once it has opened.
    });
  }

  get isBlank() {
    return super.isBlank && this.editor.isBlank;
  }

  get hasFirstStep() {
    return true;
  }

  get showsAnswers() {
    return this.inputs.some((input) => input.value.trim());
  }

  read() {
    return { ...super.read(), events: this.editor.events };
  }

  fill(questions, work) {
    this.editor.load(work.events ?? []);
    this.#pointOut(null);
    this.#hasAsked = false;
    super.fill(questions, work);
    byId("unnamed").hidden = true;
    byId("optional").hidden = !this.inputs.length;
    byId("optional").open ||= this.showsAnswers;
  }

  offerDraft(assignment) {
    super.offerDraft(assignment);
    if (this.editor.isBlank) this.editor.load(assignment.draft_events);
  }

  // The rater's own events stay.
  useDraft({ draft, draft_events: drafted }, isWanted) {
    const own = this.editor.events.filter(({ caption }) => !drafted.some((event) => event.caption === caption));
    if (drafted.length) this.editor.list.replace(isWanted ? [...own, ...drafted] : own);
    if (draft) super.useDraft({ draft }, isWanted);
  }

  focus() {
    (this.step === 1 ? this.editor : this.caption).focus();
  }

  // A loud stretch without an event is pointed out once. To submit again is to say that it needs none.
  submit() {
    const unnamed = this.#firstUnnamed();
    byId("unnamed").hidden = unnamed < 0;
    if (unnamed >= 0) return this.editor.focusSentence(unnamed);
    const uncovered = !this.#hasAsked && this.#findUncovered();
    if (!uncovered) return super.submit();
    this.#hasAsked = true;
    this.#pointOut(uncovered);
    ignoreRepeatedPress();
  }

  #firstUnnamed() {
    return this.editor.events.findIndex(({ caption }) => !caption.trim());
  }

  #findUncovered() {
    return this.editor.list.longestUncovered(this.editor.analysis.loudStretches);
  }

  #pointOut(stretch) {
    const isNew = stretch && !this.#uncovered;
    this.#uncovered = stretch;
    this.editor.place(this.editor.parts.uncovered, stretch);
    byId("uncovered").hidden = !stretch;
    byId("uncovered-times").textContent = stretch?.map((time) => clock(time, 1)).join("–") ?? "";
    if (!isNew) return;
    this.editor.view.reveal(...stretch);
    byId("uncovered").scrollIntoView({ block: "nearest" });
  }
}
