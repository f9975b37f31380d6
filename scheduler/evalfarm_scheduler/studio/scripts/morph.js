// Makes one element like another and keeps the nodes that stay, with their focus, scroll and pictures.

export function morph(old, fresh) {
  if (old.isEqualNode(fresh) && !old.querySelector?.("select") && old.nodeName !== "SELECT") return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  const value = fresh.value;
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && name !== "open") old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
  if (old.nodeName === "SELECT" && old.value !== value) old.value = value;
}

// Children pair up by kind and id, or else in order.
function morphChildren(old, fresh) {
  const key = (node) => `${node.nodeName} ${node.id || node.getAttribute?.("name") || ""}`;
  const spare = Map.groupBy(old.childNodes, key);
  const children = [...fresh.childNodes].map((node) => {
    const kept = spare.get(key(node))?.shift();
    if (kept) morph(kept, node);
    return kept ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  // Moving an element drops its focus, so the others move around the one that has it.
  let next = old.firstChild;
  for (const child of children) {
    if (child === next || child.contains(document.activeElement)) next = child.nextSibling;
    else old.insertBefore(child, next);
  }
}
