"""The call itself: names, arguments, ways to start the app, and what one capture may know of another."""

import asyncio

from evalfarm import CaptureFailed, Environment, UsageError, evaluate, expect, group

site = Environment("site", workspace="site")
SERVE = "exec python3 server.py"

MISTAKES = {
    "cannot name a capture": {"name": "../escape"},
    'already has a capture named "Login"': {"name": "Login"},
    'a wait is "load", "idle" or a duration': {"wait": "quiet"},
    "give it a longer timeout": {"wait": "90s"},
    'a viewport is "full-page"': {"viewport": "tall"},
    "viewport.width": {"viewport": {"width": 0}},
    "viewport.hieght": {"viewport": {"hieght": 400}},
    "timeout": {"timeout": 0},
    "after its port": {"path": "http://localhost:3000/"},
    "cookies.0.name": {"cookies": {"a b": "c"}},
    'refused the cookie "big"': {"cookies": {"big": "x" * 5000}},
    "local_storage.user": {"local_storage": {"user": {"id": 1}}},
    "model": {"instructions": "Sign in"},
}

with group("call", environment=site):

    @evaluate("names")
    async def names(c):
        app = await c.serve(SERVE)
        for path in ("/", "/login?x=1", "shop/café.html#top"):
            shot = await c.capture(app, path=path)
        c.score("bytes", len(await shot.read()))

    @evaluate("mistakes")
    async def mistakes(c):
        app = await c.serve(SERVE)
        await c.capture(app, name="login")
        for message, arguments in MISTAKES.items():
            try:
                await c.capture(app, **arguments)
            except UsageError as error:
                expect(str(error), message).to_contain(message)
            else:
                expect(False, message).to_pass()

    @evaluate("nobody listens")
    async def nobody_listens(c):
        await c.capture(3000, timeout="1s")

    @evaluate("server exits")
    async def server_exits(c):
        await c.capture(await c.serve("echo no such module; exit 3"), timeout="10m")

    @evaluate("caught")
    async def caught(c):
        try:
            await c.capture(3000, name="home", timeout=0.3)
        except CaptureFailed:
            await c.exec("sleep 1; PORT=3000 python3 server.py", background=True)
            await c.capture(3000, name="home")

    @evaluate("ipv6 only")
    async def ipv6_only(c):
        await c.capture(await c.serve(f"{SERVE} ::1"))

    @evaluate("shunned port")
    async def shunned_port(c):
        await c.capture(await c.serve(SERVE, port=6000))

    @evaluate("from setup", environment=site.extend("served", setup=["PORT=3000 python3 server.py &"]))
    async def from_setup(c):
        await c.capture(3000)

    @evaluate("forgetful")
    async def forgetful(c):
        app = await c.serve(SERVE)
        await c.capture(app, name="first", path="/remembering.html")
        await asyncio.gather(*(c.capture(app, name=f"later {n}", path="/remembering.html") for n in range(3)))

    @evaluate("edited")
    async def edited(c):
        app = await c.serve(SERVE)
        await c.capture(app, name="before")
        await c.exec("sed -i 's/#0f0/#00f/' base.css && touch -d 2020-01-01 base.css")
        await c.capture(app, name="after")

    @evaluate("restarted")
    async def restarted(c):
        app = await c.serve(SERVE, port=3000)
        await c.capture(app, name="before")
        await app.kill()
        await c.capture(await c.serve(f"sleep 1; {SERVE}", port=3000), name="after")

    @evaluate("secret", environment=site.extend("keyed", secrets=["SHOP_KEY"]))
    async def secret(c):
        await c.capture(await c.serve(SERVE), path="/secret", wait="idle")

    @evaluate("switched off", capture={"browser": False})
    async def switched_off(c):
        await c.capture(3000)

    @evaluate("attempt's timeout", timeout=4)
    async def attempts_timeout(c):
        await c.capture(await c.serve(SERVE), path="/stuck.html", timeout="10m")

    @evaluate("prying")
    async def prying(c):
        port = (await c.read_file("forbidden_port")).decode()
        await c.capture(await c.serve(SERVE), path=f"/prying.html?{port}", wait="2s")
