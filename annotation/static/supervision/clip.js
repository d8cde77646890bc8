import { Player } from "../player/player.js";
import { Timeline } from "../timeline/timeline.js";

const clip = JSON.parse(document.getElementById("playback").textContent);
const groups = document.getElementById("groups");
const player = new Player(document.querySelector(".player"));
if (groups) new Timeline(document.querySelector(".timeline"), player).show(JSON.parse(groups.textContent));
// As if heard already, so that it waits for the admin to press Play.
player.load(clip, { heard: true });
