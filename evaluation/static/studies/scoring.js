// The captions of one sheet, each a group of radio buttons. Dispatches "change" and "submit".

import { isComposing } from "../player/keys.js";
import { byId } from "../rating/shell.js";

const copyOf = (id) => byId(id).content.firstElementChild.cloneNode(true);
const chosenIn = (group) => group.querySelector(":checked");

export class ScoreForm extends EventTarget {
  isLocked = false;
  #groups = [];
  #current = null;

  constructor(root) {
    super();
    this.root = root;
    root.addEventListener("click", (event) => this.isLocked && event.preventDefault());
    root.addEventListener("change", ({ target }) => this.#onScore(target));
    root.addEventListener("focusin", ({ target }) => this.#highlight(target.closest("fieldset")));
    document.addEventListener("keydown", (event) => this.#onKey(event));
    byId("submit").addEventListener("click", () => this.dispatchEvent(new Event("submit")));
  }

  show(sheet, scores = {}) {
    this.eachScoreOnce = sheet.each_score_once;
    this.#groups = sheet.captions.map((caption) => groupFor(caption, sheet, scores[caption.id]));
    byId("question").textContent = sheet.question;
    byId("once").hidden = !sheet.each_score_once;
    this.root.replaceChildren(...this.#groups);
    this.focusUnscored();
  }

  read() {
    const chosen = this.#groups.map(chosenIn).filter(Boolean);
    return Object.fromEntries(chosen.map((radio) => [radio.name, Number(radio.value)]));
  }

  get isComplete() {
    return this.#groups.every(chosenIn);
  }

  focusUnscored() {
    this.#focus(this.#groups.find((group) => !chosenIn(group)));
  }

  // Past the last caption comes the Submit button.
  #focus(group) {
    this.#highlight(group);
    (group ? (chosenIn(group) ?? group.querySelector("input")) : byId("submit")).focus();
  }

  #highlight(group) {
    this.#current = group;
    for (const each of this.#groups) each.classList.toggle("current", each === group);
  }

  #onScore(radio) {
    if (this.eachScoreOnce) {
      for (const other of this.#groups.map(chosenIn)) {
        if (other !== radio && other?.value === radio.value) other.checked = false;
      }
    }
    this.dispatchEvent(new Event("change"));
  }

  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || isComposing(event)) return;
    if (this.root.closest("[hidden]") || document.querySelector("dialog[open]")) return;
    // By `code`, since the digits need Shift on some keyboards.
    const digit = event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1];
    const radio = digit && this.#current?.querySelector(`[value="${digit}"]`);
    const place = this.#current ? this.#groups.indexOf(this.#current) : this.#groups.length;
    const isEnter = event.key === "Enter";
    if (!radio && !isEnter && event.key !== "Backspace") return;
    if (isEnter && !event.repeat && event.target.matches("button, a")) return;
    event.preventDefault();
    if (event.repeat || this.isLocked) return; // A key that is held down must not race through the sheets.
    if (isEnter) {
      this.dispatchEvent(new Event("submit"));
    } else if (radio) {
      radio.checked = true;
      this.#onScore(radio);
      this.#focus(this.#groups[place + 1] ?? this.#groups.find((group) => !chosenIn(group)));
    } else {
      this.#focus(this.#groups[Math.max(0, place - 1)]);
    }
  }
}

function groupFor(caption, { scale, language }, chosen) {
  const group = copyOf("caption-template");
  if (caption.text) Object.assign(group.querySelector("legend"), { textContent: caption.text, lang: language });
  scale.forEach((label, step) => {
    const choice = copyOf("score-template");
    const [radio, digit, words] = choice.children;
    Object.assign(radio, { name: caption.id, value: step + 1, checked: chosen === step + 1 });
    digit.textContent = step + 1;
    words.textContent = label;
    group.querySelector(".scale").append(choice);
  });
  return group;
}
