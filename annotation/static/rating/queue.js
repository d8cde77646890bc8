// Decides which item, an assignment or a sheet, is on the page, and keeps what is written on it.
//
// A subclass talks to the server and fills its form. It has:
//
//   fetchOpen()               the item that the server holds open, or null
//   fetchOpenAndAhead()       `{open, ahead}`, where `ahead` is the one to load meanwhile
//   present(item, work)       fills the form, from unsent `work` if there is any
//   read()                    the work that the form holds
//   versionOf(item)           of what the server has stored for it, or 0
//   urlOf(item)               where its work is sent
//   send(item, work)          sends it, and calls `leave`
//   sendSkip(item, report)    skips it, or flags it if there is a `report`
//   finish()                  shows that nothing is left

import { ignoreRepeatedPress } from "./presses.js";
import { unlessGone, unlessServerError } from "./server.js";
import { announceOutcome, player, refreshRules, stopwatch, unsent } from "./shell.js";

export class Queue {
  shown = null;
  open = null; // These two are the server's; `shown` may be an earlier one, for correction.
  ahead = null;
  version = 0; // Of the stored work that the form started from.
  #syncing = null;

  constructor(form) {
    this.form = form;
  }

  async start() {
    this.shown = this.open = this.ahead = null;
    await this.#showNext();
  }

  async revisit(item) {
    await this.#syncing;
    this.#show(item);
  }

  // With a `url`, the work is marked as submitted.
  keepUnsent(url) {
    const work = { ...this.read(), version: this.version, seconds: stopwatch.read(), url };
    unsent.keep(this.shown.id, work);
    return work;
  }

  // Work that was begun before the item was submitted elsewhere is set aside, unless it is whole
  // and either this tab's own or was submitted too.
  unsentFor(item) {
    const work = unsent.get(item.id);
    const isOvertaken = work && !work.version && this.versionOf(item);
    return !isOvertaken || (this.isWhole(work) && (work.url || unsent.isOwn(item.id))) ? work : null;
  }

  isWhole(work) {
    return Boolean(work.url);
  }

  // An earlier item that has to come before the open one.
  async unfinished() {
    return null;
  }

  async submit() {
    const item = this.shown;
    const work = this.keepUnsent(this.urlOf(item));
    await this.#syncing;
    await this.send(item, work);
  }

  // After a conflict.
  overwrite(version) {
    this.version = version;
    return this.submit();
  }

  async skip(report) {
    const item = this.shown;
    await this.#syncing;
    await this.sendSkip(item, report).catch(unlessGone);
    announceOutcome(report ? "flagged" : "skipped");
    await this.leave(item);
  }

  // Leaves what the server has stored as it is.
  async discard() {
    const item = this.shown;
    await this.#syncing;
    await this.leave(item);
  }

  cancelCorrection() {
    return this.discard();
  }

  async leave(item, { keepsWork = false } = {}) {
    if (!keepsWork) unsent.drop(item.id);
    if (this.ahead?.id === item.id) this.ahead = null;
    if (this.open?.id === item.id) [this.open, this.ahead] = [this.ahead, null];
    if (this.shown?.id !== item.id) return;
    this.shown = null;
    await this.#showNext();
    ignoreRepeatedPress();
  }

  // The item that was loaded ahead goes on the page at once, and the server is told afterwards.
  async #showNext() {
    player.pause();
    this.open ??= await this.fetchOpen();
    const item = (await this.unfinished()) ?? this.open;
    if (!item) {
      await this.finish();
      this.shown = null;
      return;
    }
    this.#show(item);
    this.#syncing = this.#sync().catch(unlessServerError); // The next submit will show any error.
    refreshRules();
  }

  #show(item) {
    const work = this.unsentFor(item);
    [this.shown, this.version] = [item, work?.version ?? this.versionOf(item)];
    stopwatch.start(work?.seconds);
    this.present(item, work);
  }

  // What was loaded ahead may have been withdrawn since.
  async #sync() {
    const { open, ahead } = await this.fetchOpenAndAhead();
    const isWithdrawn = this.shown?.id === this.open?.id && this.shown?.id !== open?.id;
    [this.open, this.ahead] = [open, ahead];
    if (isWithdrawn) return this.#showNext();
    if (ahead) player.preload(ahead.clip);
  }
}
