// A machine's draft of the caption. It stays out of sight until the clip has been heard.

import { announce, byId, player } from "./shell.js";

export class Draft {
  isOffered = false; // Once it has been, an empty box is one that the rater cleared.
  #text = null;

  constructor(form) {
    this.form = form;
    byId("use-draft").addEventListener("click", () => this.#write(this.#text));
    byId("clear-draft").addEventListener("click", () => this.#write(""));
  }

  // `text` is null for a clip that is done without a draft.
  load(text, isOffered = this.isOffered) {
    [this.#text, this.isOffered] = [text, isOffered];
    this.update();
  }

  update() {
    const isShown = Boolean(this.#text) && player.heard;
    byId("draft").hidden = !isShown;
    byId("draft-waiting").hidden = isShown || !this.#text;
    byId("draft-text").textContent = isShown ? this.#text : "";
    if (!isShown || this.isOffered) return;
    this.isOffered = true;
    this.form.caption.value ||= this.#text; // No one typed it, so it is not unsent work yet.
    if (this.form.step === 2) announce(byId("draft-line").textContent);
  }

  #write(text) {
    this.form.setCaption(text);
    this.form.caption.focus();
  }
}
