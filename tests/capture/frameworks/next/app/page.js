"use client";

import { useEffect, useRef, useState } from "react";

// The server renders it red. Only a hydrated page answers the click.
export default function Switch() {
  const [on, setOn] = useState(false);
  const button = useRef(null);
  useEffect(() => button.current.click(), []);
  const style = { width: "100vw", height: "100vh", border: 0, background: on ? "#0f0" : "#f00" };
  return (
    <button ref={button} style={style} onClick={() => setOn(true)}>
      {on ? "clicked" : "waiting"}
    </button>
  );
}
