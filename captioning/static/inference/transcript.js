// Ties the table of captions to the player: a row's button plays it, and the current row is marked.
const player = document.querySelector("audio");
const rows = document.querySelectorAll("[data-start]");

for (const row of rows) {
  row.querySelector("button").addEventListener("click", () => {
    player.currentTime = Number(row.dataset.start);
    player.play();
  });
}

player?.addEventListener("timeupdate", () => {
  const now = player.currentTime;
  for (const row of rows) {
    row.ariaCurrent = Number(row.dataset.start) <= now && now < Number(row.dataset.end);
  }
});
