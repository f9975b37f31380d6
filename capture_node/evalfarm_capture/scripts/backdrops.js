// A background that follows the window would end with the first screenful, and leave light text on white.

function isBackdrop(style) {
  const covers = () => parseFloat(style.width) >= innerWidth - 1 && parseFloat(style.height) >= innerHeight - 1;
  return style.position === "fixed" && Number(style.zIndex) < 0 && covers();
}

/** Has each such background cover the whole page. */
function spreadBackdrops() {
  const height = pageHeight();
  if (height <= innerHeight) return;
  const elements = findAll("*").filter((element) => element.ownerDocument === document);
  const attached = elements.filter((element) => getComputedStyle(element).backgroundAttachment.includes("fixed"));
  const layers = elements.filter((element) => isBackdrop(getComputedStyle(element)));
  const parts = ["html", "body"].flatMap((name) =>
    ["::before", "::after"]
      .filter((part) => isBackdrop(getComputedStyle(document.querySelector(name) ?? elements[0], part)))
      .map((part) => name + part),
  );

  for (const element of attached) force(element, { "background-attachment": "scroll" });
  // The page's own background is sized by the root element, which is often only as tall as the window.
  if (attached.some((element) => element.matches("html, body")) && document.documentElement.offsetHeight < height) {
    if (document.body) fixHeight(document.body, document.body.offsetHeight);
    fixHeight(document.documentElement, height);
  }
  for (const element of layers) fixHeight(element, height);
  const sheet = new CSSStyleSheet();
  for (const part of parts) sheet.insertRule(`${part} { height: ${height}px !important }`);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
}
