// The text that a page shows.

/** `innerText` leaves out shadow roots and frames, so theirs follows the document's. */
function visibleText(mostCharacters, wholePage) {
  hideTransparent(wholePage);
  const parts = allRoots().flatMap((root) => {
    if (root.host) return root.host.checkVisibility() ? [...root.childNodes].map(textOf) : [];
    const shown = root === document || root.defaultView?.frameElement.checkVisibility();
    return shown ? [textOf(root.body ?? root.documentElement)] : [];
  });
  const text = parts.map((part) => part.trim()).filter(Boolean);
  return text.join("\n").slice(0, mostCharacters);
}

/** `innerText` has what is fully transparent, such as a page whose entrance never ran, but not what is hidden. */
function hideTransparent(belowTheFoldToo) {
  const transparent = findAll("*").filter(
    (element) =>
      element.checkVisibility() &&
      !element.checkVisibility({ opacityProperty: true }) &&
      // What has barely entered the window may yet be waiting for a reader.
      (belowTheFoldToo || element.getBoundingClientRect().top < innerHeight * 0.75),
  );
  for (const element of transparent) force(element, { transition: "none", visibility: "hidden" });
}

function textOf(node) {
  if (node?.nodeType === Node.TEXT_NODE) return node.data;
  // The `innerText` of an element that is not drawn is its source.
  return node?.checkVisibility?.() ? (node.innerText ?? node.textContent) : "";
}
