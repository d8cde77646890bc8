// Two captions. One key or one tap chooses, and submits.

import { copyOf, digitOf, showCaption } from "../parts.js";

const VALUES = { a: ["better", "worse"], b: ["worse", "better"], equal: ["equal", "equal"] };
const KEYS = { a: "a", 1: "a", b: "b", 2: "b", e: "equal", "=": "equal", 3: "equal" };

export class Pairs {
  #choice;

  constructor(form, { captions, language }, scores) {
    Object.assign(this, { form, captions, elements: [copyOf("pairs-choices")] });
    this.buttons = [...this.elements[0].querySelectorAll("button")];
    this.elements[0].querySelectorAll(".text").forEach((text, side) => showCaption(text, captions[side], language));
    for (const button of this.buttons) button.addEventListener("click", () => this.#choose(button.value));
    this.#show(Object.keys(VALUES).find((choice) => VALUES[choice][0] === scores[captions[0].id]));
  }

  read() {
    return Object.fromEntries((VALUES[this.#choice] ?? []).map((value, side) => [this.captions[side].id, value]));
  }

  get isComplete() {
    return Boolean(this.#choice);
  }

  // Not a button: a stray Enter must not cast a vote.
  focusUnanswered() {
    this.elements[0].focus();
  }

  actionFor(event) {
    const choice = KEYS[digitOf(event) ?? event.key.toLowerCase()];
    return choice && (() => this.#choose(choice));
  }

  #choose(choice) {
    this.#show(choice);
    this.form.changed();
    this.form.submit();
  }

  #show(choice) {
    this.#choice = choice;
    for (const button of this.buttons) button.setAttribute("aria-pressed", button.value === choice);
  }
}
