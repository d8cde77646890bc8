// The timelines of a timed study's sheets. They follow the page's player, so they are used again for each sheet.

import { player } from "../rating/shell.js";
import { Timeline } from "../timeline/timeline.js";
import { copyOf } from "./parts.js";

const timelines = [];

// The element of the sheet's timeline at this place, showing these groups of events.
export function timelineAt(place, groups, language) {
  const timeline = (timelines[place] ??= new Timeline(copyOf("caption-timeline"), player));
  timeline.parts.lanes.lang = language;
  timeline.show(groups);
  return timeline.root;
}
