import { Player } from "../player/player.js";

const clip = JSON.parse(document.getElementById("playback").textContent);
// As if heard already, so that it waits for the admin to press Play.
new Player(document.querySelector(".player")).load(clip, { heard: true });
