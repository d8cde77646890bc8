// Decides which sheet is on the page, and sends what the evaluator does with it.

import { ServerError, request } from "../rating/server.js";
import * as notices from "./notices.js";

export class Sitting {
  shown = null;
  #ahead = null;
  #last = null; // The sheet before, with its scores, for correction.
  #catchingUp = null;

  constructor({ url, drafts, player, form, stopwatch }) {
    Object.assign(this, { url, drafts, player, form, stopwatch });
  }

  async start() {
    const open = await request("POST", this.url);
    await this.#sendLeftovers(open);
    this.#show(open);
    if (open) this.#catchingUp = this.#catchUp();
  }

  // `url` marks scores that were submitted, and should be sent even if their sheet is not seen again.
  keepDraft(url) {
    const draft = { scores: this.form.read(), seconds: this.stopwatch.read(), version: this.shown.version ?? 0, url };
    this.drafts.keep(this.shown.id, draft);
    return draft;
  }

  // `version` is given only to overrule a conflict.
  async submit(version = this.shown.version ?? 0) {
    if (!this.form.isComplete) {
      this.form.focusUnscored();
      throw new ServerError("incomplete");
    }
    const sheet = this.shown;
    const { scores, seconds } = this.keepDraft(sheet.ratings_url);
    await this.#catchingUp;
    const workload = await request("PUT", sheet.ratings_url, { scores, seconds, version });
    this.#last = workload.is_closed ? null : { ...sheet, scores, version: workload.version };
    notices.showLate(workload.is_closed);
    notices.confirm("saved");
    await this.#leave(sheet, workload);
  }

  async skip(flag, note) {
    const sheet = this.shown;
    await this.#catchingUp;
    const workload = await request("POST", sheet.skip_url, { flag, note });
    if (flag && sheet.id === this.#last?.id) this.#last = null;
    notices.confirm(flag ? "flagged" : "skipped");
    await this.#leave(sheet, workload);
  }

  // Leaves the stored scores as they are.
  async giveWay() {
    await this.#catchingUp;
    await this.#leave(this.shown, this.#ahead?.workload ?? this.shown.workload);
  }

  async goBack() {
    await this.#catchingUp;
    this.#ahead = this.shown;
    this.#show(this.#last);
  }

  async #leave(sheet, workload) {
    this.drafts.drop(sheet.id);
    notices.showWorkload(workload);
    if (this.shown !== sheet) return;
    const ahead = this.#ahead;
    this.shown = this.#ahead = null;
    if (!ahead) return this.start();
    this.#show({ ...ahead, workload });
    this.#catchingUp = this.#catchUp();
  }

  #show(sheet) {
    this.shown = sheet;
    this.player.pause();
    notices.showSheet(sheet, { canGoBack: Boolean(this.#last) && !sheet?.scores });
    if (!sheet) return;
    const draft = this.drafts.get(sheet.id);
    if (!sheet.scores) notices.showWorkload(sheet.workload);
    this.form.show(sheet, draft?.scores ?? sheet.scores);
    this.player.load(sheet.clip);
    this.stopwatch.start(draft?.seconds);
  }

  // A sheet that was loaded ahead may have been withdrawn since. Then the one after it is loaded.
  async #catchUp() {
    try {
      const open = await request("POST", this.url);
      if (open?.id !== this.shown.id) this.#show(open);
      this.#ahead = open && (await request("POST", this.url, { after: open.id }));
      if (this.#ahead) this.player.preload(this.#ahead.clip);
    } catch (error) {
      if (!(error instanceof ServerError)) throw error; // The next submit will show any trouble.
    }
  }

  async #sendLeftovers(open) {
    for (const id of this.drafts.ids()) {
      const { url, ...body } = this.drafts.get(id);
      if (!url || id === open?.id) continue;
      await request("PUT", url, body).catch((error) => {
        if (!["gone", "refused", "forbidden", "conflict"].includes(error.kind)) throw error; // Asking again would not help.
      });
      this.drafts.drop(id);
    }
  }
}
