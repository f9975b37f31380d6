// Fetches the page again and patches it in place, so the server stays the only one that draws.

import { morph } from "./morph.js";
import { notify, withdraw } from "./notice.js";

const AWAY = "The farm is not answering. Trying again…";
const RETRY_MS = 3000;
const main = document.querySelector("main");
const clock = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
const here = () => location.pathname + location.search;

let shown = here();
let timer;
let latest = 0;

export function visit(address) {
  history.pushState(null, "", address);
  return refresh();
}

export async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  const began = performance.now();
  shown = here();
  try {
    const answer = await fetch(shown);
    const html = await answer.text();
    if (turn !== latest) return;
    if (answer.redirected) return location.reload(); // signed out
    if (answer.status >= 500) throw new Error(answer.statusText);
    const page = new DOMParser().parseFromString(html, "text/html");
    localize(page);
    document.title = page.title;
    morph(main, page.querySelector("main"));
    withdraw(AWAY);
    schedule(performance.now() - began);
  } catch {
    if (turn !== latest) return;
    notify(AWAY);
    timer = setTimeout(refresh, RETRY_MS);
  }
}

// A page that is slow to make is asked for less often, and a hidden one not at all.
function schedule(took = 0) {
  const seconds = Number(main.dataset.refresh);
  if (seconds) timer = setTimeout(() => document.hidden || refresh(), Math.max(seconds * 1000, took * 5));
}

function localize(page) {
  for (const time of page.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));
}

addEventListener("popstate", () => here() === shown || refresh());
document.addEventListener("visibilitychange", () => !document.hidden && main.dataset.refresh && refresh());
localize(document);
schedule();
