"""A real Vite app, edited by an agent, then built, served and photographed.

The agent here is a shell script, not a model: `add_login.sh` always makes the same edit. To measure a
model, replace `script` with `agents.ClaudeCode()` or another agent, and set its key.
"""

from pathlib import Path

from evalfarm import Environment, agents, evaluate, expect

shop = Environment(
    "shop",
    workspace="apps/shop",
    files={"/tmp/add_login.sh": Path(__file__).with_name("add_login.sh").read_text()},
    setup=["npm install --prefer-offline --no-audit --no-fund"],
)
script = agents.Command("sh /tmp/add_login.sh", name="script", cost=0)


@evaluate("sign-in page", environment=shop, agent=script, tags=["web"])
async def sign_in_page(c):
    turn = await c.send("Add a /login page with email and password fields, and link it from the header.")
    c.log(turn.text)
    expect(await c.exec("npm run build"), "builds").to_succeed()

    app = await c.serve("npm run dev -- --port $PORT --strictPort")
    login = await c.capture(app, path="/login", wait="idle")
    expect(login, "has an email field").to_contain("Email")
    expect(login, "has a password field").to_contain("Password")
    expect(login.page_errors, "throws no error").to_equal([])

    phone = await c.capture(app, name="home-on-a-phone", viewport={"mobile": True, "full_page": True})
    expect(phone, "links to the new page").to_contain("Sign in")
