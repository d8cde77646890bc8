// All that the page tells the rater. The words themselves come from the template or the server.

const byId = (id) => document.getElementById(id);

export function showStanding({ done, left, summary, is_practice }) {
  byId("summary").textContent = summary;
  byId("practice").hidden = !is_practice;
  Object.assign(byId("progress"), { max: done + left || 1, value: done });
}

export function showWork({ annotation }) {
  const isSentBack = annotation?.state === "returned";
  scrollTo(0, 0);
  byId("work").hidden = false;
  byId("closing").hidden = true;
  byId("correcting").hidden = !annotation || isSentBack;
  byId("sent-back").hidden = !isSentBack;
  byId("comment").textContent = annotation?.comment ?? "";
  byId("skip").hidden = Boolean(annotation);
  byId("leave").hidden = !annotation;
  if (annotation) {
    showWarnings([]);
    say(byId(isSentBack ? "sent-back" : "correcting").textContent);
  }
}

// On a phone, focusing the caption scrolls whatever is above it away.
export function revealComment() {
  if (!byId("sent-back").hidden) byId("sent-back").scrollIntoView({ block: "nearest" });
}

export function showClosing({ closing, completion_code, completion_url }) {
  byId("work").hidden = true;
  byId("closing").hidden = false;
  byId("closing-text").textContent = closing;
  byId("completion").hidden = byId("completion-link").hidden = !completion_code;
  byId("completion-code").textContent = completion_code;
  byId("completion-link").href = completion_url;
  byId("closing-title").focus();
}

export function showWarnings(warnings) {
  byId("warnings").hidden = !warnings.length;
  byId("warning-text").textContent = warnings.map(({ message }) => message).join(" ");
  if (warnings.length) say(byId("warning-text").textContent);
}

export function showTrouble({ kind, message }) {
  const trouble = byId("trouble");
  trouble.hidden = false;
  byId("trouble-text").textContent = message || trouble.dataset[kind];
  byId("sign-in").hidden = kind !== "signedOut";
  byId("retry").hidden = !["unreachable", "failed"].includes(kind);
  byId("overrule").hidden = byId("give-way").hidden = kind !== "conflict";
  byId("reload").hidden = kind !== "forbidden";
  trouble.scrollIntoView({ block: "nearest" });
}

export function clearTrouble() {
  byId("trouble").hidden = true;
}

export function confirm(outcome) {
  byId("status").replaceChildren();
  say(byId("status").dataset[outcome]);
}

// For screen readers. A new element is read out even when its text is the same as the last.
function say(text) {
  byId("status").append(Object.assign(document.createElement("span"), { textContent: `${text} ` }));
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
