// Covering elements with plain boxes.

let covers = [];

/** A wrapper can have no size of its own, and still show all that it holds. */
function extentOf(element) {
  const box = element.getBoundingClientRect();
  if ((box.width && box.height) || getComputedStyle(element).overflow !== "visible") return box;
  const contents = element.ownerDocument.createRange();
  contents.selectNodeContents(element);
  return contents.getBoundingClientRect();
}

function isShown(element) {
  return element.checkVisibility({ visibilityProperty: true }) || getComputedStyle(element).display === "contents";
}

/** An element's box in the top window, through any frames between. */
function boxOf(element) {
  const box = DOMRect.fromRect(extentOf(element));
  const frame = element.ownerDocument === document ? null : element.ownerDocument.defaultView.frameElement;
  if (frame) {
    const outer = boxOf(frame);
    box.x += outer.x + frame.clientLeft;
    box.y += outer.y + frame.clientTop;
  }
  return box;
}

/** Gives the first selector that is not valid, if any. */
function cover(selectors) {
  uncover();
  const boxes = [];
  for (const selector of selectors) {
    try {
      document.createDocumentFragment().querySelector(selector);
    } catch {
      return selector;
    }
    for (const element of findAll(selector).filter(isShown)) boxes.push(boxOf(element));
  }
  for (const box of boxes.filter((box) => box.width && box.height)) {
    const [left, top] = [Math.floor(box.left + scrollX), Math.floor(box.top + scrollY)];
    const patch = document.createElementNS("http://www.w3.org/1999/xhtml", "evalfarm-mask");
    force(patch, {
      all: "initial",
      position: "absolute",
      zoom: 1 / (document.documentElement.currentCSSZoom ?? 1),
      left: `${left}px`,
      top: `${top}px`,
      width: `${Math.ceil(box.right + scrollX) - left}px`,
      height: `${Math.ceil(box.bottom + scrollY) - top}px`,
      background: "#f0f",
      "pointer-events": "none",
    });
    // As a popover it lies over modal dialogs too.
    patch.popover = "manual";
    document.documentElement.append(patch);
    patch.showPopover();
    covers.push(patch);
  }
  return null;
}

function uncover() {
  for (const patch of covers) patch.remove();
  covers = [];
}
