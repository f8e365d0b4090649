// A second press while a form is on its way would lose the first answer, which may hold a token that is shown only once.

// In this order, since a handover decides which draft is restored.
import "./handover.js";
import "./drafts.js";

const HELD_MS = 10000;
let sent = null;

document.addEventListener("submit", (event) => {
  const { target: form, submitter, timeStamp } = event;
  if (form.method !== "post") return;
  if (sent?.form === form && sent.submitter === submitter && timeStamp < sent.timeStamp + HELD_MS) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else sent = { form, submitter, timeStamp };
}, { capture: true });

for (const name of ["input", "pageshow"]) addEventListener(name, () => (sent = null));
