import "./style.css";
import { pages } from "./pages.js";

const page = pages.find(({ path }) => path === location.pathname);

document.querySelector("nav").innerHTML = pages.map(({ path, title }) => `<a href="${path}">${title}</a>`).join("");
document.querySelector("main").innerHTML = page ? page.render() : "<h1>Not found</h1>";
