// The evaluator's queue.

import { Queue } from "../rating/queue.js";
import { request, unlessServerError } from "../rating/server.js";
import { announceOutcome, byId, player, showClosing, showProgress, showWork, unsent } from "../rating/shell.js";

function showWorkload({ done, left, mean_seconds }) {
  const summary = byId("summary").dataset[done ? "working" : "starting"];
  showProgress(summary, done, left, { seconds: Math.round(mean_seconds) });
}

const put = ({ url, scores, seconds, version }) => request("PUT", url, { scores, seconds, version });

// What a study's sheets and its practice sheets have in common.
export class SheetQueue extends Queue {
  present(sheet, work) {
    showWork({ isCorrection: Boolean(sheet.scores) }); // Only such a sheet comes with scores.
    this.form.show(sheet, work?.scores ?? sheet.scores);
    player.load(sheet.clip);
  }

  read() {
    return { scores: this.form.read() };
  }

  versionOf(sheet) {
    return sheet.version ?? 0;
  }

  urlOf(sheet) {
    return sheet.ratings_url;
  }

  submit() {
    this.form.requireComplete();
    return super.submit();
  }

  sendSkip(sheet, { reason, note } = {}) {
    return request("POST", sheet.skip_url, { flag: reason, note });
  }
}

export class StudyQueue extends SheetQueue {
  last = null; // The sheet before, with its scores, for correction.

  constructor(url, form) {
    super(form);
    this.url = url;
  }

  async fetchOpen() {
    const open = await request("POST", this.url);
    if (open) showWorkload(open.workload);
    return open;
  }

  async fetchOpenAndAhead() {
    const open = await this.fetchOpen();
    // The sheet on the page was loaded ahead, and the study may have been reworded since.
    const isReworded = open && open.id === this.shown?.id && JSON.stringify(open.criteria) !== JSON.stringify(this.shown.criteria);
    if (isReworded) this.form.show(Object.assign(this.shown, open), this.form.read());
    return { open, ahead: open && (await request("POST", this.url, { after: open.id }).catch(unlessServerError)) };
  }

  present(sheet, work) {
    byId("back").hidden = !this.last || Boolean(sheet.scores);
    super.present(sheet, work);
  }

  async send(sheet, work) {
    const answer = await put(work);
    this.last = answer.is_closed ? null : { ...sheet, scores: work.scores, version: answer.version };
    byId("late").hidden = !answer.is_closed;
    showWorkload(answer);
    announceOutcome("saved");
    await this.leave(sheet);
  }

  async sendSkip(sheet, report) {
    showWorkload(await super.sendSkip(sheet, report));
    if (sheet.id === this.last?.id) this.last = null;
  }

  // Scores that were submitted are sent even if their sheet is not offered again.
  async unfinished() {
    for (const id of unsent.ids().filter((each) => each !== this.open?.id)) {
      const work = unsent.get(id);
      if (!work.url) continue;
      await put(work).catch((error) => {
        if (!["gone", "refused", "forbidden", "conflict"].includes(error.kind)) throw error; // Asking again would not help.
      });
      unsent.drop(id);
    }
    return null;
  }

  async finish() {
    byId("back").hidden = !this.last;
    showClosing(await request("GET", `${this.url}completion/`));
  }
}
