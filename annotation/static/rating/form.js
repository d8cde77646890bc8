// The two steps: the questions, then the sentence. Dispatches "change" and "submit".

import { isComposing } from "../player/keys.js";
import { Suggestions } from "./suggestions.js";

const byId = (id) => document.getElementById(id);

export class AnnotationForm extends EventTarget {
  constructor(form, earlierAnswers) {
    super();
    const earlier = new Map(Object.entries(earlierAnswers));
    this.inputs = [...form.querySelectorAll("[data-key]")];
    this.suggestions = this.inputs.map((input) => new Suggestions(input, earlier.get(input.dataset.key) ?? []));
    this.caption = byId("caption");

    form.addEventListener("input", () => this.dispatchEvent(new Event("change")));
    form.addEventListener("keydown", (event) => this.#onKey(event));
    byId("submit").addEventListener("click", () => this.dispatchEvent(new Event("submit")));
    byId("continue").addEventListener("click", () => this.#turnTo(2));
    byId("back").addEventListener("click", () => this.#turnTo(1));
  }

  read() {
    const answers = Object.fromEntries(this.inputs.map((input) => [input.dataset.key, input.value]));
    return { answers, caption: this.caption.value };
  }

  fill({ answers = {}, caption = "", step = 1 }) {
    const given = new Map(Object.entries(answers));
    for (const input of this.inputs) input.value = given.get(input.dataset.key) ?? "";
    for (const suggestions of this.suggestions) suggestions.close();
    this.caption.value = caption;
    this.#show(step);
  }

  learnAnswers() {
    for (const suggestions of this.suggestions) suggestions.learn(suggestions.input.value);
  }

  #onKey(event) {
    if (event.key !== "Enter" || event.defaultPrevented || isComposing(event)) return;
    if (!event.target.matches("input, textarea")) return;
    event.preventDefault();
    if (event.repeat) return; // A key that is held down must not race through the form.
    const following = this.inputs[this.inputs.indexOf(event.target) + 1];
    if (event.target === this.caption) this.dispatchEvent(new Event("submit"));
    else if (following) following.focus();
    else this.#turnTo(2);
  }

  #turnTo(step) {
    this.#show(step);
    this.dispatchEvent(new Event("change"));
  }

  #show(step) {
    this.step = this.inputs.length ? step : 2;
    const isFirst = this.step === 1;
    byId("step-1").hidden = byId("continue").hidden = !isFirst;
    byId("step-2").hidden = byId("submit").hidden = isFirst;
    byId("back").hidden = isFirst || !this.inputs.length;
    document.querySelectorAll("#own-answers dd").forEach((answer, n) => (answer.textContent = this.inputs[n].value.trim() || "–"));
    (isFirst ? this.inputs[0] : this.caption).focus();
  }
}
