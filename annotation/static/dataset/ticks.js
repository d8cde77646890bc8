// Keeps the ticks on tags from one search or page to the next, until they are merged.
const form = document.querySelector("[data-ticks]");
const key = `earmark:ticks:${location.pathname}:${form.dataset.ticks}`;
const ticked = new Set(JSON.parse(sessionStorage.getItem(key)));
const boxes = () => [...form.querySelectorAll("[name=tag]")];

const onPage = new Set(boxes().map((box) => box.value));
for (const tag of ticked) {
  if (onPage.has(tag)) continue;
  const label = document.createElement("label");
  label.append(Object.assign(document.createElement("input"), { type: "checkbox", name: "tag", value: tag }), ` ${tag}`);
  form.querySelector(".choices").append(label);
}
for (const box of boxes()) box.checked = ticked.has(box.value);

form.addEventListener("change", ({ target }) => {
  if (target.name !== "tag") return;
  if (target.checked) ticked.add(target.value);
  else ticked.delete(target.value);
  sessionStorage.setItem(key, JSON.stringify([...ticked]));
});
form.addEventListener("submit", ({ submitter }) => {
  const willMerge = ticked.size > 1 || form.elements.into.value.trim();
  if (submitter?.value === "merge" && willMerge) sessionStorage.removeItem(key);
});
