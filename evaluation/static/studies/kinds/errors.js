// Captions whose words can be marked, each with the sounds that it may lack.

import { byId } from "../../rating/shell.js";
import { copyOf, digitOf, highlight } from "../parts.js";
import { timelineAt } from "../timelines.js";

const SEPARATORS = /[,，、;；]/;
const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

const isMarked = (word) => word.getAttribute("aria-pressed") === "true";

export class Errors {
  #current = null;

  constructor(form, sheet, scores) {
    this.captions = sheet.captions.map((caption) => new Caption(form, sheet, caption, scores[caption.id]));
    this.elements = this.captions.map(({ element }) => element);
    sheet.captions.forEach(({ events }, place) => events?.length && this.elements[place].prepend(timelineAt(place, [{ events }], sheet.language)));
    for (const caption of this.captions) caption.element.addEventListener("focusin", () => this.#highlight(caption));
  }

  read() {
    return Object.fromEntries(this.captions.filter((each) => each.isAnswered).map((each) => [each.id, each.read()]));
  }

  get isComplete() {
    return this.captions.every((each) => each.isAnswered);
  }

  focusUnanswered() {
    this.#focus(this.captions.find((each) => !each.isAnswered));
  }

  actionFor(event) {
    const caption = this.#current;
    const place = caption ? this.captions.indexOf(caption) : this.captions.length;
    if (event.target.matches("[type=range]")) return null;
    if (event.key === "ArrowUp") return () => this.#focus(this.captions[Math.max(0, place - 1)]);
    if (event.key === "ArrowDown") return () => this.#focus(this.captions[place + 1]);
    if (!caption || event.target.matches("[type=text]")) return null;
    if (event.key in STEPS) return () => caption.move(STEPS[event.key], { isMarking: event.shiftKey });
    if (event.key.toLowerCase() === "m") return () => caption.typed.focus();
    const digit = digitOf(event);
    if (digit !== "0") return digit && (() => caption.sounds[digit - 1]?.click());
    return () => {
      if (!caption.flawless.checked) caption.flawless.click();
      this.#focus(this.captions[place + 1] ?? this.captions.find((each) => !each.isAnswered));
    };
  }

  // Past the last caption comes the Submit button.
  #focus(caption) {
    this.#highlight(caption);
    (caption ?? byId("submit")).focus();
  }

  #highlight(caption) {
    this.#current = caption;
    highlight(this.elements, caption?.element);
  }
}

class Caption {
  #cursor = 0; // The word that Tab stops at.
  #dragStart = null;

  constructor(form, { sounds, language }, { id, text, words }, value) {
    const { marked = [], missing = [] } = value ?? {};
    const element = copyOf("errors-caption");
    Object.assign(this, { form, id, element });
    [this.typed, this.flawless] = element.querySelectorAll("input");
    this.words = words.map((word, place) => this.#wordButton(word, place, marked.includes(place)));
    this.sounds = sounds.map((sound, place) => this.#soundBox(sound, place, missing.includes(sound), language));
    if (words.length) {
      element.setAttribute("aria-label", text);
      const line = element.querySelector(".words");
      line.lang = language;
      // The spaces stay between the buttons, where a line can break.
      line.replaceChildren(...this.words.flatMap((button, place) => [button, words[place].slice(button.textContent.length)]));
    }
    this.typed.value = missing.filter((sound) => !sounds.includes(sound)).join(", ");
    this.flawless.checked = Boolean(value) && !this.#hasErrors();
    element.addEventListener("input", ({ target }) => (target === this.flawless ? this.#clear() : this.#changed()));
    element.addEventListener("pointerleave", () => (this.#dragStart = null));
  }

  read() {
    const ticked = this.sounds.filter((box) => box.checked).map((box) => box.value);
    const typed = this.typed.value.split(SEPARATORS).map((sound) => sound.trim());
    return {
      marked: this.words.flatMap((word, place) => (isMarked(word) ? [place] : [])),
      missing: [...ticked, ...typed.filter(Boolean)],
    };
  }

  get isAnswered() {
    return this.flawless.checked || this.#hasErrors();
  }

  focus() {
    (this.words[this.#cursor] ?? this.flawless).focus();
  }

  move(step, { isMarking }) {
    const [from, to] = [this.#cursor, Math.min(Math.max(0, this.#cursor + step), this.words.length - 1)];
    if (isMarking) this.#mark(from, to, true);
    this.words[to]?.focus();
  }

  #wordButton(word, place, isPressed) {
    const button = copyOf("errors-word");
    Object.assign(button, { textContent: word.trimEnd(), tabIndex: place ? -1 : 0 });
    button.setAttribute("aria-pressed", isPressed);
    button.addEventListener("click", () => this.#mark(place, place, !isMarked(button)));
    button.addEventListener("focus", () => {
      this.#cursor = place;
      for (const each of this.words) each.tabIndex = each === button ? 0 : -1;
    });
    button.addEventListener("pointerdown", () => (this.#dragStart = place));
    button.addEventListener("pointerenter", ({ buttons }) => {
      const start = this.#dragStart;
      if (buttons === 1 && start !== null && start !== place && !this.form.isLocked) this.#mark(start, place, true);
    });
    return button;
  }

  #soundBox(sound, place, checked, language) {
    const label = copyOf("errors-sound");
    const [box, name, key] = label.children;
    Object.assign(name, { textContent: sound, lang: language });
    key.textContent = place + 1;
    this.typed.before(label);
    return Object.assign(box, { value: sound, checked });
  }

  #mark(from, to, isPressed) {
    for (const word of this.words.slice(Math.min(from, to), Math.max(from, to) + 1)) word.setAttribute("aria-pressed", isPressed);
    this.#changed();
  }

  #hasErrors() {
    const { marked, missing } = this.read();
    return marked.length + missing.length > 0;
  }

  #changed() {
    if (this.#hasErrors()) this.flawless.checked = false;
    this.form.changed();
  }

  #clear() {
    for (const box of this.sounds) box.checked = false;
    this.typed.value = "";
    this.#mark(0, this.words.length, false);
  }
}
