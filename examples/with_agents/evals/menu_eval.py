"""Real agents build a page over two turns and leave it running. Each is installed if the sandbox lacks it."""

from evalfarm import agents, evaluate, expect

four = [
    agents.ClaudeCode("claude-sonnet-5-5"),
    agents.Codex("gpt-6.1-sol"),
    agents.GeminiCli("gemini-3.8-flash"),
    agents.OpenCode("anthropic/claude-sonnet-5-5"),
]


@evaluate("menu by Claude Code", agent=agents.ClaudeCode("claude-sonnet-5-5", args=["--max-turns", "30"]))
@evaluate("menu by four agents", agent=four)
async def menu(c):
    first = await c.send("Write index.html: a café's menu that lists Espresso and Latte, with prices.")
    expect(first, "first turn").to_succeed()

    second = await c.send("Add Mocha to that menu. Then serve it on port 8000, and leave the server running.")
    c.log(second.text)
    c.score("tool calls", sum(entry.kind == "tool_call" for entry in first.transcript + second.transcript))

    page = await c.capture(8000, name="menu")
    for drink in ("Espresso", "Latte", "Mocha"):
        expect(page, f"lists {drink}").to_contain(drink)
