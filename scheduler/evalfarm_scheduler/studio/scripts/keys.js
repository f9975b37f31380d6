// The keys that `?` lists.

const follow = (rel) => document.querySelector(`a[rel=${rel}]`)?.click();

const ANYWHERE = {
  j: () => step(1),
  k: () => step(-1),
  n: () => follow("next"),
  p: () => follow("prev"),
  u: () => follow("up"),
  "/": () => document.querySelector(".filters :is(a, select)")?.focus(),
  "?": () => document.getElementById("keys").togglePopover(),
};

const IN_THE_SHEET = {
  ArrowRight: () => step(1),
  ArrowLeft: () => step(-1),
  ArrowDown: () => stepRow(1),
  ArrowUp: () => stepRow(-1),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select")) return;
  const act = ANYWHERE[event.key] ?? (event.target.closest(".tile") && IN_THE_SHEET[event.key]);
  if (!act) return;
  event.preventDefault();
  act();
});

const items = () => [...document.querySelectorAll("[data-item]")];

function step(by) {
  const all = items();
  const current = all.indexOf(document.activeElement.closest("[data-item]"));
  focus(current < 0 ? all.find((item) => item.getBoundingClientRect().bottom > 0) : all[current + by]);
}

// To the nearest tile of the next row in that direction.
function stepRow(direction) {
  const from = document.activeElement.getBoundingClientRect();
  const beyond = items()
    .map((item) => {
      const { top, left } = item.getBoundingClientRect();
      return { item, down: Math.round((top - from.top) * direction), across: Math.abs(left - from.left) };
    })
    .filter(({ down }) => down > 0);
  focus(beyond.sort((a, b) => a.down - b.down || a.across - b.across)[0]?.item);
}

function focus(item) {
  item?.focus({ preventScroll: true });
  item?.scrollIntoView({ block: item.matches("article") ? "start" : "nearest" });
}
