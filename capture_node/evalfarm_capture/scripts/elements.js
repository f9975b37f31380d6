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

function force(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style?.setProperty(name, value, "important");
}

function pageHeight() {
  return (document.scrollingElement ?? document.documentElement)?.scrollHeight ?? 0;
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Resolves after the next frame, and after the observers that it has queued. */
function nextFrame() {
  return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}
