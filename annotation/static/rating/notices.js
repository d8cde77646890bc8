// What only the rater's page shows. The words come from the template or the server.

import { announce, byId, showProgress, showWork } from "./shell.js";

export function showRaterProgress({ done, left, summary, is_practice, has_just_passed }) {
  showProgress(summary, done, left);
  byId("practice").hidden = !is_practice;
  byId("passed").hidden = !has_just_passed;
}

export function showAssignment({ annotation }) {
  const isSentBack = annotation?.state === "returned";
  showWork({ isCorrection: Boolean(annotation) });
  byId("correcting").hidden ||= isSentBack;
  byId("sent-back").hidden = !isSentBack;
  byId("comment").textContent = annotation?.comment ?? "";
  if (annotation) {
    showWarnings([]);
    announce(byId(isSentBack ? "sent-back" : "correcting").textContent);
  }
}

// On a phone, focusing the caption scrolls whatever is above it away.
export function revealComment() {
  if (!byId("sent-back").hidden) byId("sent-back").scrollIntoView({ block: "nearest" });
}

export function showWarnings(warnings) {
  byId("warnings").hidden = !warnings.length;
  byId("warning-text").textContent = warnings.map(({ message }) => message).join(" ");
  if (warnings.length) announce(byId("warning-text").textContent);
}

export function showRecent(assignments, onChoose) {
  const items = assignments.map((assignment) => {
    const { caption, state, state_label, can_correct, comment } = assignment.annotation;
    const item = byId("recent-item").content.firstElementChild.cloneNode(true);
    const [button, remark] = item.children;
    const [text, badge] = button.children;
    text.textContent = caption;
    badge.textContent = state_label;
    badge.hidden = state === "unreviewed";
    badge.dataset.state = state;
    remark.textContent = comment;
    button.disabled = !can_correct;
    button.addEventListener("click", () => {
      byId("recent").close();
      onChoose(assignment);
    });
    return item;
  });
  byId("recent-list").replaceChildren(...items);
  byId("recent").showModal();
  byId("recent-list").querySelector("button:enabled")?.focus();
}
