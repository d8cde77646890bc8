// The player of raters and evaluators. Its markup is player/player.html.
//
//   const player = new Player(document.querySelector(".player"));
//   player.load(clip);      // `clip` is what projects.media.api.playback returns
//   player.preload(next);   // a later load() of this clip starts at once
//
// It dispatches "load" with each clip, "ready" when that can play, "playing" several times a second
// while it does, and "heard" once `player.heard` turns true.

import "./keys.js";
import { Waveform } from "./waveform.js";

const SPEEDS = [0.5, 0.75, 1, 1.25, 1.5, 2];
const STEP_SECONDS = 2;
const SHORTEST_LOOP_SECONDS = 0.1;
const HEARD_SHARE = 0.9; // Besides reaching the end: a jump to the last second is not listening.
const LONGEST_SPECTROGRAM_SECONDS = 600; // The whole sound is decoded in memory.

const clock = (seconds) => `${Math.floor(seconds / 60)}:${(Math.floor((seconds % 60) * 10) / 10).toFixed(1).padStart(4, "0")}`;
const sourceOf = (clip) => clip.video_url ?? clip.audio_url;

function mediaFor(clip) {
  const media = document.createElement(clip.video_url ? "video" : "audio");
  return Object.assign(media, { preload: "auto", playsInline: true, src: sourceOf(clip) });
}

// Without this, a dropped element keeps its download and its decoder until it is collected.
function dispose(media) {
  media?.removeAttribute("src");
  media?.load();
}

export class Player extends EventTarget {
  heard = false;
  excerpt = null; // A span that a timeline is playing in the media element's place.
  #reachedEnd = false;
  #speed = 1;
  #loop = null;
  #waiting = null;
  #listeners = null;
  #frame = 0;

  constructor(root) {
    super();
    this.root = root;
    this.parts = Object.fromEntries([...root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]));
    this.waveform = new Waveform(this.parts.waveform, {
      onSeek: (share) => this.#playFrom(share * this.clip.duration),
      onSelect: (from, to) => this.#loopOver(from * this.clip.duration, to * this.clip.duration),
    });
    const actions = {
      toggle: () => (this.isPlaying ? this.pause() : this.play()),
      restart: () => this.#playFrom(0),
      back: () => this.seek(this.media.currentTime - STEP_SECONDS),
      forward: () => this.seek(this.media.currentTime + STEP_SECONDS),
      loop: () => this.#advanceLoop(),
      slower: () => this.#changeSpeed(-1),
      faster: () => this.#changeSpeed(1),
      spectrogram: (button) => this.#showSpectrogram(button.getAttribute("aria-pressed") !== "true"),
    };
    root.addEventListener("click", ({ target }) => {
      const button = target.closest("[data-action]");
      if (button && this.media) actions[button.dataset.action](button);
    });
    const { position, autoplay } = this.parts;
    position.addEventListener("input", () => this.seek(position.valueAsNumber));
    autoplay.checked = localStorage.getItem("earmark:autoplay") !== "off";
    autoplay.addEventListener("change", () => localStorage.setItem("earmark:autoplay", autoplay.checked ? "on" : "off"));
    new ResizeObserver(() => this.media && this.#draw()).observe(this.parts.waveform);
  }

  get isPlaying() {
    return !this.media.paused || this.excerpt !== null;
  }

  get played() {
    const { played } = this.media;
    return Array.from({ length: played.length }, (_, n) => [played.start(n), played.end(n)]);
  }

  preload(clip) {
    if (this.#waiting?.src === sourceOf(clip)) return;
    dispose(this.#waiting);
    this.#waiting = mediaFor(clip);
  }

  // `heard` carries over an earlier hearing, such as one before a reload.
  load(clip, { heard = false } = {}) {
    this.excerpt?.stop();
    this.#listeners?.abort();
    dispose(this.media);
    const isWaiting = this.#waiting?.src === sourceOf(clip) && !this.#waiting.error;
    this.media = isWaiting ? this.#waiting : mediaFor(clip);
    if (isWaiting) this.#waiting = null;
    Object.assign(this, { clip, heard });
    this.#reachedEnd = false;
    this.media.defaultPlaybackRate = this.media.playbackRate = this.#speed;
    this.parts.screen.replaceChildren(this.media);
    this.parts.screen.hidden = !clip.video_url;
    this.parts.said.textContent = "";
    this.parts.position.max = clip.duration;
    this.waveform.peaks = clip.peaks;
    this.#setLoop(null);
    this.#showSpectrogram(!this.parts.spectrogram.hidden);
    this.#listen();
    this.#draw();
    this.dispatchEvent(new Event("load"));
    if (this.parts.autoplay.checked && !heard) this.play();
  }

  play() {
    if (this.media.error) this.media.load();
    this.parts.failure.hidden = true;
    // A browser may refuse until the page has been touched; the button then still says Play.
    this.media.play().catch(() => {});
  }

  pause() {
    this.excerpt?.stop();
    this.media?.pause();
  }

  seek(seconds) {
    this.excerpt?.stop();
    if (this.#loop && (seconds < this.#loop.from || seconds > this.#loop.to)) this.#setLoop(null);
    this.media.currentTime = Math.min(Math.max(0, seconds), this.clip.duration);
    this.#draw();
  }

  #playFrom(seconds) {
    this.seek(seconds);
    this.#setLoop(this.#loop); // A drag that came back to its start has moved the highlight.
    this.play();
  }

  #listen() {
    this.#listeners = new AbortController();
    const on = (type, listener, once = false) => this.media.addEventListener(type, listener, { signal: this.#listeners.signal, once });
    const announceReady = () => this.dispatchEvent(new Event("ready"));
    for (const type of ["play", "pause", "timeupdate", "ended"]) on(type, () => this.#follow());
    on("timeupdate", () => this.dispatchEvent(new Event("playing")));
    on("click", () => this.parts.toggle.click());
    on("error", () => (this.parts.failure.hidden = false));
    this.parts.failure.hidden = !this.media.error;
    if (this.media.readyState >= HTMLMediaElement.HAVE_FUTURE_DATA) announceReady();
    else on("canplay", announceReady, true);
  }

  #follow() {
    const { media } = this;
    const played = this.played.reduce((sum, [from, to]) => sum + to - from, 0);
    if (!this.heard && (this.#reachedEnd || media.ended) && played >= HEARD_SHARE * Math.min(media.duration, this.clip.duration)) {
      this.heard = true;
      this.parts.said.textContent = this.parts.said.dataset.heard;
      this.dispatchEvent(new Event("heard"));
    }
    this.#draw();
    this.#eachFrame();
  }

  // "timeupdate" comes four times a second: too seldom for the cursor, or for a short loop.
  #eachFrame() {
    const { currentTime, paused, ended } = this.media;
    this.#reachedEnd ||= ended;
    if (this.#loop?.to && (ended || (!paused && currentTime >= this.#loop.to))) this.#playFrom(this.#loop.from);
    this.waveform.showPosition(Math.min(1, currentTime / this.clip.duration));
    cancelAnimationFrame(this.#frame);
    if (!paused) this.#frame = requestAnimationFrame(() => this.#eachFrame());
  }

  #draw() {
    const { currentTime, paused } = this.media;
    const { duration } = this.clip;
    const { toggle, time, position, heard } = this.parts;
    const { played } = this;
    this.waveform.draw((share) => this.heard || played.some(([from, to]) => from <= share * duration && share * duration <= to));
    this.waveform.showPosition(Math.min(1, currentTime / duration));
    this.root.classList.toggle("playing", this.isPlaying);
    toggle.setAttribute("aria-label", this.isPlaying ? toggle.dataset.pause : toggle.dataset.play);
    time.textContent = `${clock(Math.min(currentTime, duration))} / ${clock(duration)}`;
    heard.hidden = !this.heard;
    // A screen reader would read out every change of a slider that has the focus.
    if (paused || document.activeElement !== position) {
      position.value = currentTime;
      position.setAttribute("aria-valuetext", time.textContent);
    }
  }

  // One key does it all: the first press marks the start, the second the end, the third clears.
  #advanceLoop() {
    const now = this.media.ended ? 0 : this.media.currentTime;
    if (!this.#loop) this.#setLoop({ from: now });
    else if (!this.#loop.to) this.#loopOver(this.#loop.from, this.media.currentTime);
    else this.#setLoop(null);
    const { said } = this.parts;
    said.textContent = said.dataset[this.#loop ? (this.#loop.to ? "looping" : "marked") : "unlooped"];
  }

  #loopOver(from, to) {
    if (to - from < SHORTEST_LOOP_SECONDS) return this.#setLoop(null);
    this.#setLoop({ from, to });
    this.#playFrom(from);
  }

  #setLoop(loop) {
    this.#loop = loop;
    const button = this.parts.loop;
    button.textContent = button.dataset[loop ? (loop.to ? "clear" : "end") : "start"];
    button.classList.toggle("on", loop !== null);
    this.waveform.showSelection(loop && [loop.from, loop.to ?? this.clip.duration].map((time) => time / this.clip.duration));
  }

  #changeSpeed(step) {
    this.#speed = SPEEDS[SPEEDS.indexOf(this.#speed) + step] ?? this.#speed;
    this.media.defaultPlaybackRate = this.media.playbackRate = this.#speed;
    this.parts.speed.textContent = `${this.#speed}×`;
  }

  async #showSpectrogram(isWanted) {
    const { clip } = this;
    const { spectrogram: canvas, spectrogramButton: button } = this.parts;
    const pen = canvas.getContext("2d");
    button.disabled = clip.duration > LONGEST_SPECTROGRAM_SECONDS;
    canvas.hidden = !isWanted || button.disabled;
    button.setAttribute("aria-pressed", !canvas.hidden);
    pen.clearRect(0, 0, canvas.width, canvas.height);
    if (canvas.hidden) return;
    try {
      const { spectrogram } = await import("./spectrogram.js");
      const image = await spectrogram(clip.audio_url, canvas.width, canvas.height);
      if (clip === this.clip) pen.putImageData(image, 0, 0);
    } catch {
      if (clip === this.clip) this.parts.failure.hidden = false;
    }
  }
}
