// The two steps: the questions, then the sentence. Dispatches "change" and "submit".

import { isComposing } from "../player/keys.js";
import { ignoreRepeatedPress } from "./presses.js";
import { byId } from "./shell.js";
import { Suggestions } from "./suggestions.js";

const copyOf = (id) => byId(id).content.firstElementChild.cloneNode(true);

function questionField({ key }) {
  const field = copyOf("question-template");
  const [label, input, list, help] = field.children;
  [label.htmlFor, help.id] = [`answer-${key}`, `hint-${key}`];
  [input.id, input.dataset.key, list.id] = [label.htmlFor, key, `earlier-${key}`];
  input.setAttribute("aria-controls", list.id);
  input.setAttribute("aria-describedby", help.id);
  return field;
}

export class AnnotationForm extends EventTarget {
  inputs = [];

  constructor(form, earlierAnswers) {
    super();
    this.earlier = new Map(Object.entries(earlierAnswers));
    this.caption = byId("caption");

    form.addEventListener("input", () => this.dispatchEvent(new Event("change")));
    form.addEventListener("keydown", (event) => this.#onKey(event));
    byId("submit").addEventListener("click", () => this.submit());
    byId("continue").addEventListener("click", () => this.turnTo(2));
    byId("back").addEventListener("click", () => this.turnTo(1));
  }

  read() {
    const answers = Object.fromEntries(this.inputs.map((input) => [input.dataset.key, input.value]));
    return { answers, caption: this.caption.value };
  }

  get isBlank() {
    return [this.caption, ...this.inputs].every((box) => !box.value);
  }

  get hasFirstStep() {
    return this.inputs.length > 0;
  }

  get showsAnswers() {
    return this.inputs.length > 0;
  }

  fill(questions, { answers = {}, caption = "", step = 1 }) {
    if (questions.id !== this.questions?.id) this.#ask(questions);
    this.reword(questions);
    const given = new Map(Object.entries(answers));
    for (const input of this.inputs) input.value = given.get(input.dataset.key) ?? "";
    for (const suggestions of this.suggestions) suggestions.close();
    this.caption.value = caption;
    this.#show(step);
  }

  // `questions` are those on the page, perhaps in another language.
  reword(questions) {
    this.questions = questions;
    questions.items.forEach(({ key, prompt, hint }, n) => {
      this.inputs[n].labels[0].textContent = byId("own-answers").children[n].firstElementChild.textContent = prompt;
      byId(`hint-${key}`).textContent = hint;
    });
  }

  // Puts a draft wherever nothing is written. No one typed it, so it is not unsent work yet.
  offerDraft({ draft }) {
    this.caption.value ||= draft ?? "";
  }

  useDraft({ draft }, isWanted) {
    this.caption.value = isWanted ? draft : "";
    this.dispatchEvent(new Event("change"));
    this.focus();
  }

  focus() {
    (this.step === 1 ? this.inputs[0] : this.caption).focus();
  }

  submit() {
    this.dispatchEvent(new Event("submit"));
  }

  turnTo(step) {
    this.#show(step);
    if (step === 2 && this.caption.value) ignoreRepeatedPress(); // Or a draft is accepted unread.
    this.dispatchEvent(new Event("change"));
  }

  learnAnswers() {
    for (const suggestions of this.suggestions) {
      suggestions.learn(suggestions.input.value);
      this.earlier.set(suggestions.input.dataset.key, suggestions.earlier);
    }
  }

  #ask(questions) {
    byId("questions").replaceChildren(...questions.items.map(questionField));
    byId("own-answers").replaceChildren(...questions.items.map(() => copyOf("answer-template")));
    this.inputs = [...byId("questions").querySelectorAll("input")];
    this.suggestions = this.inputs.map((input) => new Suggestions(input, this.earlier.get(input.dataset.key) ?? []));
  }

  #onKey(event) {
    if (event.key !== "Enter" || event.defaultPrevented || isComposing(event)) return;
    if (!event.target.matches("input, textarea")) return;
    event.preventDefault();
    if (event.repeat) return; // A key that is held down must not race through the form.
    const following = this.inputs[this.inputs.indexOf(event.target) + 1];
    if (event.target === this.caption) this.submit();
    else if (following) following.focus();
    else this.turnTo(2);
  }

  #show(step) {
    this.step = this.hasFirstStep ? step : 2;
    const isFirst = this.step === 1;
    byId("step-1").hidden = byId("continue").hidden = !isFirst;
    byId("step-2").hidden = byId("submit").hidden = isFirst;
    byId("back").hidden = isFirst || !this.hasFirstStep;
    byId("step-2-title").hidden = !this.hasFirstStep;
    byId("own-answers").hidden = !this.showsAnswers;
    document.querySelectorAll("#own-answers dd").forEach((answer, n) => (answer.textContent = this.inputs[n].value.trim() || "–"));
    this.focus();
  }
}
