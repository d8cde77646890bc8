// Starts the evaluator's page.

import { byId, clearError, onClick, page, start } from "../rating/shell.js";
import { SheetForm } from "./form.js";
import { StudyQueue } from "./sheets.js";

const form = new SheetForm(byId("captions"));
const queue = new StudyQueue(page.dataset.sheets, form);

form.addEventListener("change", () => clearError());
onClick("back", () => queue.revisit(queue.last));
start(queue);
