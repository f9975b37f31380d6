"""A script in place of a coding agent. It builds the page that its prompt names, with flaws by a rota."""

import json
import sys
from pathlib import Path

style, prompt = sys.argv[1], sys.stdin.read()
number = int(Path(".number").read_text())
page = "pricing" if "pricing" in prompt else "dashboard"
guided, hasty = Path("DESIGN.md").exists(), style == "hasty"
flaws = {1: "", 2: "crash" * hasty, 3: "" if guided else "squashed", 0: "" if guided else "bare" * hasty}
flaw = "squashed" if Path("BROKEN").exists() and page == "dashboard" else flaws[number % 4]
hue = 160 if guided else [222, 262, 18, 200][(number + hasty) % 4]


def tell(**event):
    print(json.dumps(event) if style == "careful" else event.get("say", ""))


html = Path(f"{page}.html").read_text()
html = html.replace("<body>", f'<body class="{flaw} {"dark" * hasty}" style="--hue: {hue}">')
if flaw == "crash":
    html = html.replace(
        "<main>", '<script src="/plans.js"></script><script>render(plans)</script><main hidden>'
    )
tell(think="There may be a design guide. I should look at the workspace before I write anything.")
tell(call="Bash", input={"command": "ls && cat DESIGN.md"}, output="site.css\nDESIGN.md", failed=not guided)
tell(say="I will reuse the shop's stylesheet and lay the page out as a grid of cards.")
Path("index.html").write_text(html)
tell(call="Write", input={"file_path": "index.html", "content": html}, output="Wrote index.html")
tell(say=f"The {page} page is in index.html. It needs no build step.")
