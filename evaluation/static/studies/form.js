// The form of a sheet of any kind. Dispatches "change" and "submit".
//
//   form.show(sheet, scores);   // `sheet` as the API sends it; `scores` by caption id, or none
//   form.read();                // the scores so far
//
// A kind's class is made anew for each sheet, as `new Kind(form, sheet, scores)`. It has `elements`,
// `read()`, `isComplete`, `focusUnanswered()`, and `actionFor(event)`: what a key does, if anything.

import { isComposing } from "../player/keys.js";
import { ServerError } from "../rating/server.js";
import { byId } from "../rating/shell.js";
import { Errors } from "./kinds/errors.js";
import { Pairs } from "./kinds/pairs.js";
import { Scale } from "./kinds/scale.js";

const KINDS = { scale: Scale, pairs: Pairs, errors: Errors };

export class SheetForm extends EventTarget {
  isLocked = false;
  #view = null;
  #kind = null;

  constructor(root) {
    super();
    this.root = root;
    root.addEventListener("click", (event) => this.#refuseIfLocked(event), { capture: true });
    root.addEventListener("beforeinput", (event) => this.#refuseIfLocked(event));
    document.addEventListener("keydown", (event) => this.#onKey(event));
    byId("submit").addEventListener("click", () => this.submit());
  }

  show(sheet, scores = {}) {
    this.#kind = sheet.kind;
    this.#view = new KINDS[sheet.kind](this, sheet, scores);
    for (const each of document.querySelectorAll("[data-kind]")) each.hidden = each.dataset.kind !== sheet.kind;
    byId("sheet").className = `card ${sheet.kind}-sheet`;
    byId("question").textContent = sheet.criteria.length > 1 ? byId("question").dataset.several : sheet.question;
    byId("timed").hidden = !sheet.captions[0].events;
    byId("once").hidden = !sheet.each_score_once;
    this.root.replaceChildren(...this.#view.elements);
    this.focusUnanswered();
  }

  read() {
    return this.#view.read();
  }

  get isComplete() {
    return this.#view.isComplete;
  }

  requireComplete() {
    if (this.isComplete) return;
    this.focusUnanswered();
    throw new ServerError("incomplete", byId(`${this.#kind}-incomplete`).textContent);
  }

  focusUnanswered() {
    this.#view.focusUnanswered();
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  submit() {
    this.dispatchEvent(new Event("submit"));
  }

  #refuseIfLocked(event) {
    if (!this.isLocked) return;
    event.preventDefault();
    event.stopPropagation();
  }

  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || isComposing(event)) return;
    if (event.defaultPrevented) return; // A timeline has used the key.
    if (this.root.closest("[hidden]") || document.querySelector("dialog[open]")) return;
    const isEnter = event.key === "Enter";
    if (isEnter && !event.repeat && event.target.matches("button:not(.word), a")) return;
    const action = isEnter ? () => this.submit() : this.#view.actionFor(event);
    if (!action) return;
    event.preventDefault();
    // A key that is held down must not race through the sheets.
    if (!this.isLocked && (!event.repeat || event.key.startsWith("Arrow"))) action();
  }
}
