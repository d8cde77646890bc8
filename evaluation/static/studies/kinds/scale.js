// A group of radio buttons for each caption and criterion.

import { byId } from "../../rating/shell.js";
import { copyOf, digitOf, highlight, showCaption } from "../parts.js";
import { timelineAt } from "../timelines.js";

const chosenIn = (group) => group.querySelector(":checked");

export class Scale {
  #groups = [];
  #current = null;

  constructor(form, sheet, scores) {
    Object.assign(this, { form, sheet });
    this.elements = sheet.captions.map((caption, place) => this.#captionWith(caption, place, scores[caption.id]));
    if (sheet.criteria.length > 1) this.elements.unshift(questionsOf(sheet.criteria));
  }

  // A caption's value is its score or, with several criteria, its scores by their keys.
  read() {
    const scores = {};
    for (const group of this.#groups.filter(chosenIn)) {
      const { caption, key } = group.dataset;
      const score = Number(chosenIn(group).value);
      scores[caption] = this.sheet.criteria.length > 1 ? { ...scores[caption], [key]: score } : score;
    }
    return scores;
  }

  get isComplete() {
    return this.#groups.every(chosenIn);
  }

  focusUnanswered() {
    this.#focus(this.#groups.find((group) => !chosenIn(group)));
  }

  actionFor(event) {
    const place = this.#current ? this.#groups.indexOf(this.#current) : this.#groups.length;
    if (event.key === "Backspace") return () => this.#focus(this.#groups[Math.max(0, place - 1)]);
    const score = digitOf(event) ?? (["x", "X", "+"].includes(event.key) && 10);
    const radio = this.#current?.querySelector(`[value="${score}"]`);
    if (!radio) return null;
    return () => {
      radio.checked = true;
      this.#onScore(radio);
      this.#focus(this.#groups[place + 1] ?? this.#groups.find((group) => !chosenIn(group)));
    };
  }

  #captionWith(caption, place, value) {
    const { criteria, language } = this.sheet;
    const element = copyOf("scale-caption");
    showCaption(element.querySelector("legend"), caption, language);
    if (caption.events?.length) element.lastElementChild.before(timelineAt(place, [{ events: caption.events }], language));
    for (const criterion of criteria) {
      const group = groupFor(caption, criterion, criteria.length > 1 ? value?.[criterion.key] : value);
      group.firstElementChild.hidden = criteria.length === 1;
      group.addEventListener("change", ({ target }) => this.#onScore(target));
      group.addEventListener("focusin", () => this.#highlight(group));
      element.lastElementChild.append(group);
      this.#groups.push(group);
    }
    return element;
  }

  // Past the last caption comes the Submit button.
  #focus(group) {
    this.#highlight(group);
    (group ? (chosenIn(group) ?? group.querySelector("input")) : byId("submit")).focus();
  }

  #highlight(group) {
    this.#current = group;
    highlight(this.#groups, group);
    highlight(this.elements, group?.closest("fieldset"));
  }

  #onScore(radio) {
    if (this.sheet.each_score_once) {
      for (const other of this.#groups.map(chosenIn)) {
        if (other !== radio && other?.value === radio.value) other.checked = false;
      }
    }
    this.form.changed();
  }
}

function questionsOf(criteria) {
  const list = copyOf("scale-questions");
  for (const { name, question } of criteria) {
    list.append(
      Object.assign(document.createElement("dt"), { textContent: name }),
      Object.assign(document.createElement("dd"), { textContent: question }),
    );
  }
  return list;
}

function groupFor(caption, { key, name, question, lowest, labels }, chosen) {
  const group = copyOf("scale-criterion");
  Object.assign(group.dataset, { caption: caption.id, key });
  group.setAttribute("aria-label", name || question);
  group.firstElementChild.textContent = name;
  labels.forEach((label, step) => {
    const choice = copyOf("scale-score");
    const [radio, digit, words] = choice.children;
    const score = lowest + step;
    Object.assign(radio, { name: `${caption.id} ${key}`, value: score, checked: chosen === score });
    digit.textContent = score;
    words.textContent = label;
    group.lastElementChild.append(choice);
  });
  return group;
}
