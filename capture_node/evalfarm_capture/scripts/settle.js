// Bringing a page to rest.

/** How much longer this document's scripts are waited for while they fade things in. Some never stop. */
let fadingMilliseconds = 3000;

/** A toast's animation ends by taking it away, seconds after a person has read it. */
function dismissesANotice({ animationName, effect }) {
  const { endTime } = effect.getComputedTiming();
  if (!animationName || !(endTime >= 2000 && endTime < Infinity)) return false;
  const { opacity, transform, width } = effect.getKeyframes().at(-1) ?? {};
  const vanishes = opacity === "0" || transform === "scaleX(0)" || parseFloat(width) === 0;
  return vanishes && effect.target.offsetHeight < innerHeight / 4 && followsTheWindow(effect.target);
}

/** Takes each animation to its end, and stops those that have none. Says whether there were any. */
function finishAnimations(roots = allRoots(), scrollDriven = false) {
  let found = false;
  for (const animation of roots.flatMap((root) => root.getAnimations())) {
    if (animation.playState !== "running" || animation.playbackRate === 0) continue;
    const timed = typeof animation.currentTime === "number";
    if (!timed && !scrollDriven) continue;
    if (timed && dismissesANotice(animation)) {
      const pastItsEntrance = animation.effect.getComputedTiming().endTime / 4;
      animation.currentTime = Math.max(animation.currentTime, pastItsEntrance);
      continue;
    }
    if (timed && animation.effect.getComputedTiming().endTime === Infinity) animation.cancel();
    else if (timed) animation.finish();
    else if (animation.timeline?.subject) animation.cancel(); // tied to an element's coming into view
    else continue;
    found = true;
  }
  return found;
}

function hideCaret() {
  let focused = document.activeElement;
  for (let inner; (inner = (focused?.shadowRoot ?? focused?.contentDocument)?.activeElement); ) focused = inner;
  if (focused?.matches(":read-write")) force(focused, { "caret-color": "transparent" });
}

/** A number that grows whenever the page asks for a frame: every world draws its ids from one counter. */
function framesAskedFor() {
  const id = requestAnimationFrame(() => {});
  cancelAnimationFrame(id);
  return id;
}

/**
 * Returns after a frame in which nothing happened. An entrance is often set off by an observer, by a frame's
 * callback or by the end of another, so the first look is never enough.
 */
async function settle(mostFrames = 6) {
  let [changed, fadedAt] = [false, -Infinity];
  const began = performance.now();
  const opacities = new WeakMap();
  // Animation libraries fade things in frame by frame, which cannot be skipped.
  const fading = () => performance.now() < Math.min(fadedAt + 100, began + fadingMilliseconds);
  const observer = new MutationObserver((records) => {
    changed = true;
    for (const { target } of records.filter((record) => record.attributeName === "style")) {
      const opacity = parseFloat(target.style?.opacity);
      if (opacity > opacities.get(target)) fadedAt = performance.now();
      opacities.set(target, opacity);
    }
  });
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  for (let frame = 0; frame < mostFrames || fading(); frame++) {
    changed = false;
    const before = framesAskedFor();
    await nextFrame();
    hideCaret();
    const animated = finishAnimations();
    const asked = framesAskedFor() - before > 2; // two of the ids are ours
    if (!changed && !animated && !asked && !fading()) break;
  }
  observer.disconnect();
  fadingMilliseconds -= Math.max(0, fadedAt - began);
}
