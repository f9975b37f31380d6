// A button with `data-post` sends its `data-body` to that route of the API.

import { refresh } from "./live.js";
import { notify } from "./notice.js";

const LINES = 8;

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button[data-post]");
  if (!button || button.ariaDisabled) return;
  const { post, body, confirm: question, done } = button.dataset;
  if (question && !confirm(question)) return;
  const item = button.closest("[data-item]");
  button.ariaDisabled = "true";
  try {
    const answer = await fetch(post, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    const said = await answer.json();
    if (!answer.ok) notify(`That did not work: ${said.detail}`);
    else notify(done ?? approval(said), said.skipped?.length ? 0 : 6);
  } catch {
    notify("The farm did not answer. Try again.");
  }
  await refresh();
  button.ariaDisabled = null;
  if (!button.isConnected) item?.focus({ preventScroll: true });
});

function approval({ promoted, skipped }) {
  const lines = [...skipped.map((line) => `Left ${line}`), ...promoted.map((line) => `Approved ${line}`)];
  const rest = lines.length > LINES ? [`And ${lines.length - LINES} more.`] : [];
  return [...lines.slice(0, LINES), ...rest].join("\n") || "Nothing needed approval.";
}
