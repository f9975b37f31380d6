"""One capture a case. The tests look at what came of each."""

from urllib.parse import quote

from evalfarm import Environment, Wait, evaluate

site = Environment("site", workspace="site")

FULL = {"viewport": "full-page"}
SHORT = {"timeout": 4}

NEVER = "<style>@font-face { font-family: N; src: url(/hang) } * { font-family: N, sans-serif }</style>"


def modules(then, query=""):
    return {"path": f"/modules?then={quote(then, safe='')}{query}"}


REPLACED = quote("import '/.vite/deps/chunk-2Y7U.js?v=6f44d9e4'")
PAGES = {
    "modules, font": modules(f"document.body.innerHTML = '{NEVER}Fallback'; document.body.offsetWidth"),
    "modules, picture": modules(
        "document.body.innerHTML = '<img width=1280 src=/image?is=00ff00&delay=0.5><img src=/missing.png>'"
    ),
    "modules, after the load": modules(
        "onload = () => setTimeout(() => document.body.innerHTML = `"
        "<img width=99 src=/image?is=00ff00&delay=1>"
        "<div style='height: 99px; background: url(/image?is=0000ff&delay=1.5)'></div>`)"
    ),
    "modules, moved": modules("location = '/color?is=00ff00&status=404'"),
    "cold, replaced": {"path": f"/cold?then={REPLACED}"},
    "cold, untold": {"path": f"/cold?then={REPLACED}&untold=1"},
    "cold, mixed": {"path": "/cold?then=" + quote("addEventListener('load', () => setTimeout(useState))")},
    "modules, stale": modules("document.body.className = 'green'", "&stale=1"),
    "font": {"path": "/font.html"},
    "tall": {"path": "/tall.html", **FULL},
    "endless": {"path": "/endless.html", "wait": "idle", **SHORT},
    "stuck": {"path": "/stuck.html", **SHORT},
    "nagging": {"path": "/nagging.html", **SHORT},
    "busy": {"path": "/busy.html", **SHORT},
    "busy later": {"path": "/busy_later.html", "wait": 0.2, **SHORT},
    "gateway": {"path": "/color?is=ff0000&status=503", **SHORT},
    "greedy": {"path": "/greedy.html"},
    "hoarding": {"path": "/hoarding.html"},
    "root": {},
    "missing": {"path": "/color?is=00ff00&status=404"},
    "broken": {"path": "/color?is=00ff00&status=500"},
    "bodiless": {"path": "/empty?status=500"},
    "starting": {"path": "/starting"},
    "talkative": {"path": "/talkative.html"},
    "chatter": {"path": "/chatter.html"},
    "after the load": {"path": "/decorated.html"},
    "duration": {"path": "/late.html", "wait": "1500ms"},
    "instructed": {"path": "/late.html", "instructions": [Wait("1s"), Wait("idle")]},
    "idle": {"path": "/fetching.html", "wait": "idle"},
    "streams": {"path": "/streams.html", "wait": "idle"},
    "fallback": {"path": "/fallback.html"},
    "glyphs": {"path": "/glyphs.html"},
    "lazy": {"path": "/lazy.html", **FULL},
    "responsive": {"path": "/responsive.html", **FULL},
    "shell": {"path": "/shell.html", **FULL},
    "fixed shell": {"path": "/shell.html?fixed", **FULL},
    **{name: {"path": f"/{name}.html", **FULL} for name in ("board", "bars", "modal", "reversed", "sliding")},
    "sliding slowly": {"path": "/sliding.html?slowly", **FULL},
    **{name: {"path": f"/backdrop.html?{name}", **FULL} for name in ("attached", "layer", "part")},
    **{name: {"path": f"/{name}.html"} for name in ("transparent", "fading", "toast")},
    "short": {"path": "/", "viewport": {"width": 500, "height": 400, "full_page": True}},
    "animated": {"path": "/animated.html"},
    "scriptless": {"path": "/scriptless?file=unscripted.html", "mask": ".secret", **FULL},
    "dialogs": {"path": "/dialogs.html"},
    "redirect": {"path": "/redirect"},
    "dead end": {"path": "/redirect?to=http://localhost:4999/"},
    "moved": {"path": "/moved.html"},
    "api": {"path": "/api.html", "wait": "idle"},
    "download": {"path": "/download"},
    "downloading": {"path": "/downloading.html"},
    "popup": {"path": "/popup.html"},
    "masked": {"path": "/masked.html", "mask": [".clock", "#advert, dialog", ".absent"], **FULL},
    "wrapped": {"path": "/wrapped.html", "mask": ".secret"},
    "bad mask": {"mask": "div["},
    "phone": {"path": "/phone.html", "viewport": {"mobile": True, "full_page": True}},
    "desktop page on a phone": {"path": "/wide.html", "viewport": {"mobile": True, "full_page": True}},
    "cookies": {
        "path": "/cookies",
        "cookies": [{"name": "session", "value": "abc", "httpOnly": True, "sameSite": "Lax"}],
        "viewport": {"mobile": True},
    },
    "signed in": {
        "path": "/remembering.html",
        "cookies": {"visitor": "ada"},
        "local_storage": {"user": "ada"},
    },
    "webgl": {"path": "/webgl.html"},
    "exit": {"path": "/exit"},
}


@evaluate("page", environment=site, cases=PAGES)
async def page(c):
    app = await c.serve("exec python3 server.py")
    if "timeout" in c.case:  # a short one must run out in the stage that is meant, however slow the machine
        await c.exec("until test -e listening; do sleep 0.05; done")
    await c.capture(app, name="page", **c.case)
