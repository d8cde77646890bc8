// A machine's draft of the caption, and perhaps of its events. It stays out of sight until the clip has been heard.

import { announce, byId, player } from "./shell.js";

export class Draft {
  isOffered = false; // Once it has been, an empty box is one that the rater cleared.
  #assignment = {};

  constructor(form) {
    this.form = form;
    byId("use-draft").addEventListener("click", () => form.useDraft(this.#assignment, true));
    byId("clear-draft").addEventListener("click", () => form.useDraft(this.#assignment, false));
  }

  load(assignment, isOffered = this.isOffered) {
    [this.#assignment, this.isOffered] = [assignment, isOffered];
    this.update();
  }

  update() {
    const { draft, draft_events: events = [] } = this.#assignment;
    const text = draft || events.map(({ caption }) => caption).join(" · ");
    const isShown = Boolean(text) && player.heard;
    byId("draft").hidden = !isShown;
    byId("draft-waiting").hidden = isShown || !text;
    byId("draft-text").textContent = isShown ? text : "";
    if (!isShown || this.isOffered) return;
    this.isOffered = true;
    this.form.offerDraft(this.#assignment);
    if (!byId("draft").closest("[hidden]")) announce(byId("draft-line").textContent);
  }
}
