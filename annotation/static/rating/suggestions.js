// Completes the last item of an answer from the rater's own earlier answers (an ARIA combobox).

import { isComposing } from "../player/keys.js";

const BETWEEN_ITEMS = /[,;，；、]/;
const SHOWN = 6;

const itemsOf = (answer) => answer.split(BETWEEN_ITEMS).map((item) => item.trim());

export class Suggestions {
  #chosen = -1;

  constructor(input, earlier) {
    Object.assign(this, { input, earlier, list: document.getElementById(input.getAttribute("aria-controls")) });
    // While an input method shows its candidates, a second list would be in their way.
    input.addEventListener("input", (event) => this.#show(event.isComposing ? [] : this.#matches()));
    input.addEventListener("compositionend", () => this.#show(this.#matches()));
    input.addEventListener("blur", () => this.close());
    input.addEventListener("keydown", (event) => isComposing(event) || this.#onKey(event));
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
    this.list.addEventListener("click", ({ target }) => target.matches("li") && this.#accept(target.textContent));
  }

  learn(answer) {
    this.earlier = [...new Set([...itemsOf(answer).filter(Boolean), ...this.earlier])];
  }

  close() {
    this.#show([]);
  }

  #matches({ evenIfEmpty = false } = {}) {
    const items = itemsOf(this.input.value.toLowerCase());
    const typed = items.at(-1);
    if (!typed && !evenIfEmpty) return [];
    const unused = this.earlier.filter((item) => !items.includes(item.toLowerCase()));
    const place = (item) => item.toLowerCase().indexOf(typed);
    return [...unused.filter((item) => place(item) === 0), ...unused.filter((item) => place(item) > 0)].slice(0, SHOWN);
  }

  #onKey(event) {
    const options = this.list.children;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      if (!options.length) this.#show(this.#matches({ evenIfEmpty: true }));
      const from = event.key === "ArrowDown" ? this.#chosen + 1 : Math.max(this.#chosen, 0) - 1;
      if (options.length) this.#choose((from + options.length) % options.length);
    } else if (event.key === "Enter" && this.#chosen >= 0) {
      this.#accept(options[this.#chosen].textContent);
    } else if (event.key === "Escape" && options.length) {
      this.close();
    } else {
      return;
    }
    event.preventDefault();
  }

  #accept(item) {
    const { value } = this.input;
    const typed = value.split(BETWEEN_ITEMS).at(-1).trimStart();
    this.input.value = value.slice(0, value.length - typed.length) + item;
    this.input.dispatchEvent(new Event("input", { bubbles: true }));
    this.close();
  }

  #show(items) {
    const options = items.map((item, n) => {
      const option = Object.assign(document.createElement("li"), { id: `${this.list.id}--${n}`, textContent: item });
      option.setAttribute("role", "option");
      return option;
    });
    this.list.replaceChildren(...options);
    this.list.hidden = !items.length;
    this.input.setAttribute("aria-expanded", items.length > 0);
    this.#choose(-1);
  }

  #choose(chosen) {
    this.#chosen = chosen;
    [...this.list.children].forEach((option, n) => option.setAttribute("aria-selected", n === chosen));
    if (chosen < 0) this.input.removeAttribute("aria-activedescendant");
    else this.input.setAttribute("aria-activedescendant", this.list.children[chosen].id);
  }
}
