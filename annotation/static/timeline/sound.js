// The sound under a timeline: the clip as its media element plays it, or an excerpt.
// Dispatches "load" with each clip, "move" on every frame while it sounds, "ended" and "error".

import { Excerpt } from "./excerpt.js";
import { FlacFile } from "./flac.js";
import { clamp } from "./view.js";

const ofPlayer = new WeakMap();
let latest = null; // Of several on a page, only one sounds.

export class Sound extends EventTarget {
  isAside = false; // Whether what sounds is an excerpt after which the position returns.
  #frame = 0;
  #file = null;

  static of(player) {
    if (!ofPlayer.has(player)) {
      const sound = new Sound(player);
      player.addEventListener("load", () => sound.#load());
      ofPlayer.set(player, sound);
    }
    return ofPlayer.get(player);
  }

  // For a page without a Player.
  static ofClip(clip) {
    const media = Object.assign(new Audio(), { preload: "none" }, clip.audio_url && { src: clip.audio_url });
    return new Sound({ clip, media, excerpt: null });
  }

  constructor(player) {
    super();
    this.player = player;
    if (player.clip) this.#load();
  }

  get clip() {
    return this.player.clip;
  }

  get time() {
    return this.player.excerpt?.time ?? this.player.media.currentTime;
  }

  get speed() {
    return this.player.media.playbackRate;
  }

  get isPlaying() {
    return !this.player.media.paused || this.player.excerpt !== null;
  }

  play() {
    this.player.excerpt?.stop();
    this.player.media.play().catch(() => {}); // The element's "error" event tells of a failure.
  }

  pause() {
    this.player.excerpt?.stop();
    this.player.media.pause();
  }

  toggle() {
    if (this.isPlaying) this.pause();
    else this.play();
  }

  seek(seconds) {
    this.player.excerpt?.stop();
    this.player.media.currentTime = clamp(seconds, 0, this.clip.duration);
    this.#follow();
  }

  // Afterwards the position is where the span stopped, or with `returns`, where it was before.
  playSpan(span, { returns = false } = {}) {
    if (!this.#file) return;
    this.#silenceOthers();
    this.pause();
    const before = this.time;
    if (!returns) this.seek(span[0]);
    this.isAside = returns;
    this.player.excerpt = new Excerpt(this.#file, span, this.speed, (reached, error) => {
      [this.player.excerpt, this.isAside] = [null, false];
      this.seek(returns ? before : reached);
      if (error) this.dispatchEvent(new Event("error"));
    });
    this.#follow();
  }

  #load() {
    const { media, clip } = this.player;
    this.#file = clip.audio_url && new FlacFile(clip.audio_url);
    media.addEventListener("play", () => {
      if (media.paused) return; // An excerpt has begun since.
      this.#silenceOthers();
      this.player.excerpt?.stop();
    });
    for (const type of ["play", "pause", "seeking", "timeupdate"]) media.addEventListener(type, () => this.#follow());
    for (const type of ["ended", "error"]) media.addEventListener(type, () => this.dispatchEvent(new Event(type)));
    this.dispatchEvent(new Event("load"));
  }

  #silenceOthers() {
    if (latest !== this) latest?.pause();
    latest = this;
  }

  #follow() {
    this.dispatchEvent(new Event("move"));
    cancelAnimationFrame(this.#frame);
    if (this.isPlaying) this.#frame = requestAnimationFrame(() => this.#follow());
  }
}
