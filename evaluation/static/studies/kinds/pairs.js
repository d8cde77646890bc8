// Two captions. One key or one tap chooses, and submits.

import { copyOf, digitOf, showCaption } from "../parts.js";
import { timelineAt } from "../timelines.js";

const VALUES = { a: ["better", "worse"], b: ["worse", "better"], equal: ["equal", "equal"] };
const KEYS = { a: "a", 1: "a", b: "b", 2: "b", e: "equal", "=": "equal", 3: "equal" };

export class Pairs {
  #choice;

  constructor(form, { captions, language }, scores) {
    const pair = copyOf("pairs-choices");
    Object.assign(this, { form, captions, pair, elements: [pair] });
    this.buttons = [...pair.querySelectorAll("button")];
    pair.querySelectorAll(".text").forEach((text, side) => showCaption(text, captions[side], language));
    if (captions[0].events) {
      this.elements.unshift(timelineAt(0, captions.map(({ events }, side) => ({ name: "AB"[side], events })), language));
    }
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
    this.pair.focus({ preventScroll: this.elements.length > 1 });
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
