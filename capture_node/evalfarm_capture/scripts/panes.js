// An app shell fills the window and scrolls a pane inside it. A full page has to show all of that pane.

let mainPanes = [];

function scrollsInSight(element) {
  if (element.scrollHeight <= element.clientHeight + 1 || element.ownerDocument !== document) return false;
  const { left, right } = element.getBoundingClientRect();
  const shown = element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  return shown && right > 0 && left < innerWidth && /auto|scroll/.test(getComputedStyle(element).overflowY);
}

/** The largest element that scrolls and its equals beside it, if they fill much of a page that does not. */
function findMainPanes() {
  // A shell is often a little too tall, by a margin or a header.
  if (pageHeight() > innerHeight * 1.25) return [];
  const areaOf = (element) => element.clientWidth * element.clientHeight;
  const [largest, ...others] = findAll("body, body *, :host *")
    .filter(scrollsInSight)
    .sort((a, b) => areaOf(b) - areaOf(a));
  if (!largest) return [];
  const main = largest.getBoundingClientRect();
  const panes = others.filter((element) => {
    const { left, right } = element.getBoundingClientRect();
    return areaOf(element) >= 0.8 * areaOf(largest) && (left >= main.right - 1 || right <= main.left + 1);
  });
  panes.push(largest);
  return panes.reduce((sum, pane) => sum + areaOf(pane), 0) > innerWidth * innerHeight * 0.25 ? panes : [];
}

/** What holds a pane or stands beside it has to grow with it, and what lies at its foot has to move. */
function surroundingsOf(panes) {
  const [growing, moving] = [new Set(), new Set()];
  for (const pane of panes) {
    const { top, bottom } = pane.getBoundingClientRect();
    for (let element = pane; element; element = containerOf(element)) {
      growing.add(element);
      for (const sibling of childrenOf(element.parentNode)) {
        const box = sibling.getBoundingClientRect();
        if (box.bottom >= bottom - 1) (box.top <= top + 1 ? growing : moving).add(sibling);
      }
    }
  }
  return [[...growing], [...moving].filter((element) => !growing.has(element))];
}

/** The window, and so `vh`, stay the same. */
function stretchPanes(limit) {
  mainPanes = mainPanes.filter((pane) => pane.isConnected);
  if (!mainPanes.length) mainPanes = findMainPanes();
  const extra = Math.max(...mainPanes.map((pane) => Math.min(pane.scrollHeight, limit + 1) - pane.clientHeight));
  if (extra <= 1) return;

  const [growing, moving] = surroundingsOf(mainPanes);
  const heights = growing.map((element) => [element, element.offsetHeight + extra, topOf(element)]);
  const tops = moving.map((element) => [element, topOf(element) + extra]);
  // A section that is as tall as its pane must not grow with it.
  const sections = mainPanes.flatMap(childrenOf).map((child) => [child, child.offsetHeight]);

  for (const pane of mainPanes) pane.scrollTo({ top: 0, behavior: "instant" });
  for (const [element, height] of heights) {
    if (getComputedStyle(element).position === "fixed") force(element, { position: "absolute" });
    fixHeight(element, height);
  }
  for (const [child, height] of sections.filter(([child, height]) => child.offsetHeight !== height)) {
    fixHeight(child, height);
  }
  // A dialog in the middle of the window has grown past the top of the page.
  for (const [element, , top] of heights.toReversed()) if (topOf(element) < 0) lowerTo(element, top);
  // A bar that is fixed, or in a grid's row of a set height, has stayed where it covers the pane.
  for (const [element, top] of tops) lowerTo(element, top);
  force(document.documentElement, { overflow: "visible" });
}

function topOf(element) {
  return element.getBoundingClientRect().top + scrollY;
}

/** An animation can add to whatever already moves the element. */
function lowerTo(element, top) {
  const lag = top - topOf(element);
  if (lag > 1) element.animate({ translate: `0 ${lag}px` }, { composite: "add", fill: "forwards" }).persist();
}

function fixHeight(element, pixels) {
  const height = `${pixels}px`;
  force(element, { "box-sizing": "border-box", transition: "none", height, "min-height": height, "max-height": height });
}
