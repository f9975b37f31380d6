import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";

// The benchmark writes these modules.
const cards = Object.values(import.meta.glob("./cards/*.jsx", { eager: true, import: "default" }));

flushSync(() => createRoot(document.getElementById("root")).render(cards.map((Card, key) => <Card key={key} />)));
