// Scrolling through a page, so that what waits for a reader appears, and keeping it there.

const REVEALED_STYLES = ["opacity", "visibility", "transform", "translate", "scale", "rotate", "filter", "clip-path"];
const IN_PLACE = {
  transform: /^(none|matrix\(1, 0, 0, 1, 0, 0\))$/,
  translate: /^(none|(0(px|%) ?)+)$/,
  scale: /^(none|1)$/,
  clipPath: /^(none|inset\((0(px|%) ?)+\))$/,
};

/** Each element that began hidden below the fold, with how it looked at its most visible. */
const reveals = new Map();
let readTo = 0;

/** From 0 to 1. An element that is moved, scaled or clipped may be out of sight, and counts half. */
function presenceOf(element) {
  const style = getComputedStyle(element);
  const inPlace = Object.entries(IN_PLACE).every(([name, value]) => value.test(style[name]));
  return style.visibility === "visible" ? style.opacity * (inPlace ? 1 : 0.5) : 0;
}

function prepareToRead() {
  for (const element of findAll("*")) {
    if (element.loading === "lazy") element.loading = "eager";
    if (getComputedStyle(element).contentVisibility === "auto") force(element, { "content-visibility": "visible" });
  }
  for (const element of findAll("*")) {
    const presence = presenceOf(element);
    if (presence === 1 || reveals.has(element) || element.ownerDocument !== document) continue;
    const { top, height } = element.getBoundingClientRect();
    const belowTheFold = top + scrollY + height > innerHeight;
    if (height && belowTheFold && !followsTheWindow(element)) reveals.set(element, { presence, styles: null });
  }
}

function noteReveals() {
  for (const [element, best] of reveals) {
    const presence = presenceOf(element);
    if (presence <= best.presence) continue;
    const style = getComputedStyle(element);
    const styles = Object.fromEntries(REVEALED_STYLES.map((name) => [name, style.getPropertyValue(name)]));
    reveals.set(element, { presence, styles });
  }
}

/** Goes on from where it stopped to the page's end. Says whether there was anything left to read. */
async function readOn(limit) {
  stretchPanes(limit);
  prepareToRead();
  const end = Math.min(pageHeight(), limit / visualViewport.scale) - innerHeight;
  if (readTo >= end) return false;

  const stride = Math.max(innerHeight / 2, 100);
  // Scroll handlers are often throttled. A long page gets less time at each stop.
  const dwell = document.scripts.length ? Math.min(120, (2000 * stride) / end) : 0;
  const roots = allRoots();
  while (readTo < end) {
    readTo = Math.min(readTo + stride, end);
    scrollTo({ top: readTo, behavior: "instant" });
    for (const pane of mainPanes) pane.dispatchEvent(new Event("scroll"));
    await Promise.all([nextFrame(), pause(dwell)]);
    finishAnimations(roots);
    noteReveals();
  }
  await scriptsAtRest(1000);
  noteReveals();
  return true;
}

/** Some entrances are drawn by a script, frame by frame, and cannot be skipped. */
async function scriptsAtRest(mostMilliseconds) {
  const deadline = performance.now() + mostMilliseconds;
  let changed = true;
  const observer = new MutationObserver(() => (changed = true));
  observer.observe(document, { subtree: true, childList: true, attributes: true });
  while (changed && performance.now() < deadline) {
    changed = false;
    await Promise.all([nextFrame(), pause(document.scripts.length ? 120 : 0)]);
  }
  observer.disconnect();
}

async function backToTop() {
  if (scrollX || scrollY) {
    scrollTo({ top: 0, left: 0, behavior: "instant" });
    await scriptsAtRest(1000);
  }
  finishAnimations(allRoots(), true);
  // Many pages hide a section again once it has left the window.
  for (const [element, { presence, styles }] of reveals) {
    if (styles && presenceOf(element) < presence) force(element, { transition: "none", animation: "none", ...styles });
  }
}
