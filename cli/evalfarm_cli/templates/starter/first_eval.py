"""A first eval. It needs no API key: its agent is a one-line shell script, not a model.

To try a real agent, use `agent=agents.ClaudeCode()` and set ANTHROPIC_API_KEY.
"""

from evalfarm import Context, agents, evaluate, expect

script = agents.Command("echo '<h1>Hello from evalfarm</h1>' > index.html", name="script", cost=0)


@evaluate("greeting page", agent=script)
async def greeting_page(c: Context) -> None:
    await c.send('Write an index.html with the heading "Hello from evalfarm".')
    app = await c.serve("python3 -m http.server $PORT")
    shot = await c.capture(app, name="home")
    expect(shot, "shows the greeting").to_contain("Hello from evalfarm")
