import { createElement, useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";

function Switch() {
  const [on, setOn] = useState(false);
  const button = useRef(null);
  useEffect(() => button.current.click(), []);
  const style = { width: "100vw", height: "100vh", border: 0, background: on ? "#0f0" : "#f00" };
  return createElement("button", { ref: button, style, onClick: () => setOn(true) }, on ? "clicked" : "waiting");
}

createRoot(document.getElementById("root")).render(createElement(Switch));
