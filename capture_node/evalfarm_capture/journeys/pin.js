// Keeps the page scrolled where it is, or lets it go again.
//
// For a picture beyond the window, Chromium lays the page out in a window of one pixel. Scroll anchoring
// would then follow the reflowed text, and a page that is sized in vh would become too short to stay scrolled.
(pinned) => {
  // Under a symbol, since every element's id is a global name too.
  const pin = (globalThis[Symbol.for("pin")] ??= new CSSStyleSheet());
  const others = document.adoptedStyleSheets.filter((sheet) => sheet !== pin);
  pin.replaceSync(`
    * { overflow-anchor: none }
    head { display: block; position: absolute; width: 1px; height: 1px; top: ${Math.floor(scrollY) + 1}px }`);
  document.adoptedStyleSheets = pinned ? [...others, pin] : others;
}
