// Bringing a page to rest.

/** Takes each animation to its end, and stops those that have none. Says whether there were any. */
function finishAnimations(roots = allRoots(), scrollDriven = false) {
  let found = false;
  for (const animation of roots.flatMap((root) => root.getAnimations())) {
    if (animation.playState !== "running" || animation.playbackRate === 0) continue;
    const timed = typeof animation.currentTime === "number";
    if (!timed && !scrollDriven) continue;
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
  let changed = false;
  const observer = new MutationObserver(() => (changed = true));
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  for (let frame = 0; frame < mostFrames; frame++) {
    changed = false;
    const before = framesAskedFor();
    await nextFrame();
    hideCaret();
    const animated = finishAnimations();
    const asked = framesAskedFor() - before > 2; // two of the ids are ours
    if (!changed && !animated && !asked) break;
  }
  observer.disconnect();
}
