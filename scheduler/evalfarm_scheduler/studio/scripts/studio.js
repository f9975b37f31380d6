// Every page reads without this script. It adds live updates, keys, and the buttons that call the API.

import "./actions.js";
import "./keys.js";
import { visit } from "./live.js";

document.addEventListener("change", ({ target: { form } }) => {
  if (!form?.closest(".filters")) return;
  const address = new URL(form.action);
  address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  visit(address);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-stay]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  visit(link.href).then(() => {
    const sheet = document.getElementById("sheet");
    const top = sheet?.getBoundingClientRect().top;
    if (top < 0 || top > innerHeight) sheet.scrollIntoView();
  });
});
