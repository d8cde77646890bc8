// Starts each timeline that came with its data: timeline/timeline.html with `shown`.

import { Sound } from "./sound.js";
import { Timeline } from "./timeline.js";

for (const data of document.querySelectorAll(".timeline > [type='application/json']")) {
  const { clip, groups } = JSON.parse(data.textContent);
  const lastEnd = groups.flatMap(({ events }) => events.flatMap(({ spans }) => spans)).reduce((last, span) => Math.max(last, span[1]), 1);
  new Timeline(data.parentElement, Sound.ofClip({ ...clip, duration: clip.duration || lastEnd })).show(groups);
}
