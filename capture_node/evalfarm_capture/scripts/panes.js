// An app shell fills the window and scrolls a pane inside it. A full page has to show all of that pane.

let mainPane = null;

/** The largest element that scrolls, if it fills much of a page that does not. */
function findMainPane() {
  // A shell is often a little too tall, by a margin or a header.
  if (pageHeight() > innerHeight * 1.25) return null;
  let [best, bestArea] = [null, innerWidth * innerHeight * 0.25];
  for (const element of findAll("body, body *, :host *")) {
    const area = element.clientWidth * element.clientHeight;
    if (area <= bestArea || element.scrollHeight <= element.clientHeight + 1) continue;
    if (element.ownerDocument !== document || !/auto|scroll/.test(getComputedStyle(element).overflowY)) continue;
    const shown = element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
    const box = element.getBoundingClientRect();
    if (shown && box.right > 0 && box.left < innerWidth) [best, bestArea] = [element, area];
  }
  return best;
}

/** Grows the pane, all that holds it and all that stands beside it. The window, and so `vh`, stay the same. */
function stretchPane(limit) {
  const pane = (mainPane ??= findMainPane());
  const extra = pane ? Math.min(pane.scrollHeight, limit + 1) - pane.clientHeight : 0;
  if (extra <= 1) return;

  const { top, bottom } = pane.getBoundingClientRect();
  const growing = [];
  for (let element = pane; element; element = containerOf(element)) {
    growing.push(element);
    for (const sibling of element.parentNode.children) {
      const box = sibling.getBoundingClientRect();
      if (sibling !== element && box.top <= top + 1 && box.bottom >= bottom - 1) growing.push(sibling);
    }
  }
  const heights = new Map(growing.map((element) => [element, element.offsetHeight + extra]));
  // A section that is as tall as the pane must not grow with it.
  const sections = [...pane.children].map((child) => [child, child.offsetHeight]);

  pane.scrollTo({ top: 0, behavior: "instant" });
  for (const [element, height] of heights) {
    if (getComputedStyle(element).position === "fixed") force(element, { position: "absolute" });
    fixHeight(element, height);
  }
  for (const [child, height] of sections.filter(([child, height]) => child.offsetHeight !== height)) {
    fixHeight(child, height);
  }
  force(document.documentElement, { overflow: "visible" });
}

function fixHeight(element, pixels) {
  const height = `${pixels}px`;
  force(element, { "box-sizing": "border-box", transition: "none", height, "min-height": height, "max-height": height });
}
