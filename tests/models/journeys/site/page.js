// What the test pages share: coloured targets, and a log in the page's text.
const lines = document.body.appendChild(document.createElement("pre"));
lines.style = "position: fixed; right: 0; top: 0; margin: 0; pointer-events: none; color: #333";

function log(text) {
  lines.textContent += `${text}\n`;
}

function target(colour, left, top, tag = "div", size = 14) {
  const element = document.body.appendChild(document.createElement(tag));
  element.style = `position: absolute; left: ${left}px; top: ${top}px; width: ${size}px; height: ${size}px;
    padding: 0; border: 0; outline: 0; background: ${colour}`;
  return element;
}
