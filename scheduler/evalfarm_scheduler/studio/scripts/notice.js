// One message at a time, in the corner. It is always set as text.

const notice = document.getElementById("notice");
let timer;

export function notify(text, seconds) {
  clearTimeout(timer);
  notice.textContent = text;
  if (seconds) timer = setTimeout(() => withdraw(text), seconds * 1000);
}

export function withdraw(text = notice.textContent) {
  if (notice.textContent === text) notice.textContent = "";
}

notice.addEventListener("click", () => withdraw());
addEventListener("keydown", ({ key }) => key === "Escape" && withdraw());
