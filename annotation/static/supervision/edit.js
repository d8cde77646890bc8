// The reviewer's timeline. It keeps its events in the form's field, as JSON.

import { Player } from "../player/player.js";
import { Editor } from "../timeline/editor.js";

const field = document.querySelector("[name=events]");
const player = new Player(document.querySelector(".player"));
const editor = new Editor(document.querySelector(".timeline"), player);

// As if heard already, so that it waits for the admin to press Play.
player.load(JSON.parse(document.getElementById("playback").textContent), { heard: true });
editor.load(JSON.parse(field.value));
editor.addEventListener("change", () => (field.value = JSON.stringify(editor.events)));
editor.addEventListener("done", () => field.form.elements.text.focus());
