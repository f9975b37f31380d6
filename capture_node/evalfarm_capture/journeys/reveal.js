// Scrolls the page, where needed, until the stretch from top to bottom is in the window.
async (top, bottom) => {
  const { pageTop, height } = visualViewport;
  if (top >= pageTop && bottom < pageTop + height) return;
  scrollBy({ top: (top + bottom) / 2 - (pageTop + height / 2), behavior: "instant" });
  // The page's own scroll handlers run, and the compositor learns what is where, in the next frames.
  await nextFrame().then(nextFrame);
}
