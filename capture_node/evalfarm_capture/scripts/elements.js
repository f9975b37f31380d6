// Finding things. These scripts run in an isolated world: they share the page's DOM, and none of its code.

/** The document, and every open shadow root and same-origin frame inside it. */
function allRoots(root = document, found = []) {
  found.push(root);
  for (const element of root.querySelectorAll("*")) {
    const inner = element.shadowRoot ?? element.contentDocument;
    if (inner) allRoots(inner, found);
  }
  return found;
}

function findAll(selector) {
  return allRoots().flatMap((root) => [...root.querySelectorAll(selector)]);
}

/** The element that lays this one out, across shadow roots. */
function containerOf(element) {
  return element.assignedSlot ?? element.parentElement ?? element.parentNode?.host ?? null;
}

function followsTheWindow(element) {
  for (let each = element; each; each = containerOf(each)) {
    if (/fixed|sticky/.test(getComputedStyle(each).position)) return true;
  }
  return false;
}

// A form's fields hide its properties of the same name, and forms have fields named "children" and "style".

function childrenOf(node) {
  return [...node.childNodes].filter((child) => child.nodeType === Node.ELEMENT_NODE);
}

function force(element, styles) {
  const style = Reflect.get(Object.getPrototypeOf(element), "style", element);
  for (const [name, value] of Object.entries(styles)) style?.setProperty(name, value, "important");
}

function pageHeight() {
  return (document.scrollingElement ?? document.documentElement)?.scrollHeight ?? 0;
}

/** A page that is written from right to left overflows there, and Chromium's pictures count from that edge. */
function overflowToTheLeft() {
  const root = document.scrollingElement;
  const reversed = root && getComputedStyle(document.body ?? root).direction === "rtl";
  return reversed ? Math.max(0, root.scrollWidth - innerWidth) : 0;
}

/** A page whose policy is `sandbox` runs no callback, not even ours. Promises still settle there. */
const scriptless = matchMedia("(scripting: none)").matches;

function pause(milliseconds) {
  if (!scriptless) return new Promise((resolve) => setTimeout(resolve, milliseconds));
  const timer = new Animation(new KeyframeEffect(null, null, Math.max(milliseconds, 1)));
  timer.play();
  return timer.finished;
}

/** Resolves after the next frame and its intersection observers, which queue behind a timer set within it. */
function nextFrame() {
  if (scriptless) return pause(0);
  return new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => setTimeout(resolve))));
}
