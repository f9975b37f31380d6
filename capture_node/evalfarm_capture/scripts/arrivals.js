// What the page is still waiting to draw, as the page itself knows it. See `traffic.py` for when that is needed.

function onlyFontsAreLoading() {
  const arrived = (image) => image.complete || image.loading === "lazy";
  return document.fonts.status === "loading" && [...document.images].every(arrived);
}

/** The addresses of the pictures that styles have asked for. */
function stylePictures() {
  const found = new Set();
  for (const element of findAll("*").filter((element) => element.checkVisibility())) {
    for (const part of [null, "::before", "::after"]) {
      const style = getComputedStyle(element, part);
      if (part && style.content === "none") continue;
      const value = style.backgroundImage + style.content;
      for (const [, url] of value.matchAll(/url\("(http[^"]*)"\)/g)) found.add(url);
    }
  }
  return [...found];
}

/** Gives pictures, style sheets and fonts a while to arrive. Says whether any had not. */
async function awaitArrivals(milliseconds) {
  const deadline = performance.now() + milliseconds;
  // A second image of one address shares the first one's request.
  const twins = stylePictures().map((src) => Object.assign(new Image(), { src }));
  const inSight = (image) => image.checkVisibility() && image.getBoundingClientRect().top < innerHeight;
  const images = [...twins, ...findAll("img").filter((image) => image.loading !== "lazy" || inSight(image))];
  const sheets = findAll('link[rel="stylesheet"][href]:not([disabled])');
  const waiting = () =>
    document.fonts.status === "loading" || images.some((each) => !each.complete) || sheets.some((each) => !each.sheet);
  if (!waiting()) return false;
  while (waiting() && performance.now() < deadline) await pause(10);
  return true;
}
