// What a drag does in the editor. Each function returns what Gestures expects of a drag.
// Until the release only the picture changes: the events and the playback are left alone.

import { SHORTEST_SECONDS } from "./events.js";
import { clamp } from "./view.js";

const SNAP_PIXELS = 8;

// With Shift held, nothing snaps.
function snapped(editor, time, edge, { shiftKey }) {
  const reach = shiftKey ? 0 : SNAP_PIXELS * editor.secondsPerPixel;
  return editor.snap(clamp(time, 0, editor.view.duration), edge, reach, reach);
}

// `spanFor(time, event)` is the span for the pointer's place, which `elements` show meanwhile.
function dragOf(editor, elements, spanFor, onEnd) {
  let span = null;
  return {
    move(time, event) {
      span = spanFor(time, event);
      for (const element of elements) editor.place(element, span);
      editor.showTimes(span);
    },
    end: () => onEnd(span),
    cancel: () => editor.render(),
  };
}

// A new span of the event with this number, which may be a new one too.
export function drawSpan(editor, number, anchor) {
  const spanFor = (time, event) => {
    const [from, to] = [anchor, time].sort((a, b) => a - b).map((each, edge) => snapped(editor, each, edge, event));
    return editor.withEdge([Math.min(from, editor.view.duration - SHORTEST_SECONDS), to], 1, to);
  };
  return dragOf(editor, [editor.parts.mark], spanFor, (span) => editor.addSpan(number, span));
}

// `edge` is 0 for the start and 1 for the end.
export function moveEdge(editor, address, edge, grabbed) {
  const span = editor.spanAt(address);
  const spanFor = (time, event) => editor.withEdge(span, edge, snapped(editor, span[edge] + time - grabbed, edge, event));
  return dragOf(editor, [editor.elementAt(address), editor.parts.selection], spanFor, (moved) => {
    editor.list.setSpan(address, moved);
    if (!editor.sound.isPlaying) editor.playEdge(edge);
  });
}

export function moveSpan(editor, address, grabbed) {
  const [from, to] = editor.spanAt(address);
  const spanFor = (time, event) => {
    const start = Math.min(snapped(editor, from + time - grabbed, 0, event), Math.max(0, editor.view.duration - (to - from)));
    return [start, start + to - from];
  };
  return dragOf(editor, [editor.elementAt(address), editor.parts.selection], spanFor, (moved) => editor.list.setSpan(address, moved));
}
