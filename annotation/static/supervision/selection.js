// The form that acts on clips: ticking a page, a range or all, and asking for a name when needed.
const form = document.querySelector("[data-selection]");
const boxes = [...document.querySelectorAll("[type=checkbox][name=clips]")];
const wholePage = document.querySelector("[data-whole-page]");
const tally = document.querySelector("[data-ticked]");
let lastClicked = null;

function showSelection() {
  const { change, value, everything } = form.elements;
  value.hidden = value.disabled = !["scene", "split"].includes(change.value);
  value.setAttribute("list", `${change.value}-names`);
  if (!wholePage) return;
  const ticked = boxes.filter((box) => box.checked).length;
  wholePage.checked = ticked === boxes.length;
  wholePage.indeterminate = ticked > 0 && !wholePage.checked;
  if (everything && !wholePage.checked) everything.checked = false;
  tally.hidden = ticked === 0;
  tally.textContent = `${tally.dataset.ticked} ${everything?.checked ? everything.dataset.total : ticked}`;
}

function spreadTick({ target, shiftKey }) {
  let others = [];
  if (target === wholePage || target.name === "everything") others = boxes;
  if (boxes.includes(target)) {
    const ends = [boxes.indexOf(target), boxes.indexOf(lastClicked ?? target)];
    if (shiftKey) others = boxes.slice(Math.min(...ends), Math.max(...ends) + 1);
    lastClicked = target;
  }
  for (const box of others) box.checked = target.checked;
}

if (form) {
  form.addEventListener("click", spreadTick);
  form.addEventListener("change", showSelection);
  window.addEventListener("pageshow", showSelection);
  showSelection();
}
