"""The goals are written for tests/models/pilot.py."""

import asyncio
import contextlib

from evalfarm import CaptureFailed, Environment, Wait, evaluate, group

PHONE = {"width": 390, "height": 844, "mobile": True}
MODELS = {
    "anthropic": "anthropic:claude-sonnet-5-5",
    "google": "google:gemini-3.8-flash",
    "openai": "openai:gpt-6.1-sol",
    "compatible": "openai-chat:local-vision",
}


async def visit(c, **captures):
    app = await c.serve("python3 server.py")
    await asyncio.gather(*(c.capture(app, name=name, **options) for name, options in captures.items()))


def journey(path, *instructions, **options):
    return {"path": path, "instructions": instructions, **options}


site = Environment("site", workspace="site")

with group("journeys", environment=site, judge={"model": MODELS["anthropic"]}):

    @evaluate("providers")
    async def providers(c):
        wide = journey(
            "/far.html?height=1300", "click red; click blue", viewport={"width": 1920, "height": 900}
        )
        await visit(c, **{name: {**wide, "model": model} for name, model in MODELS.items()})

    @evaluate("moves")
    async def moves(c):
        await visit(
            c,
            tall=journey("/far.html?height=6000", "click red", model=MODELS["google"]),
            sections=journey(
                "/sections.html", "click red; click blue", viewport={"width": 700, "height": 800}
            ),
            phone=journey("/far.html?height=2000&responsive", "click red; click blue", viewport=PHONE),
            shrunk=journey("/far.html?height=2500", "click red; click blue", viewport=PHONE),
            typing=journey(
                "/form.html",
                "click red; key ctrl+A; type Zoë 😀 日本!x; key Backspace; key Enter",
                "type A at blue; key Shift+Tab",
                "type New Zealand at lime",
            ),
            gestures=journey(
                "/gestures.html",
                "hover red; click blue; click maroon; click olive; scroll down at yellow",
                "drag aqua to navy; drag lime to fuchsia",
            ),
            swipe=journey("/gestures.html", "drag aqua to navy", viewport=PHONE),
            fetching=journey("/flow.html", "click red", Wait("idle"), "click blue", mask="#private"),
        )

    @evaluate("slow model", timeout="21s", capture={"model": "openai-chat:slow", "timeout": "21s"})
    async def slow_model(c):
        await visit(c, page=journey("/flow.html", "click lime"))

    @evaluate("no effect")
    async def no_effect(c):
        await visit(c, page=journey("/flow.html", "click lime", "; ".join(["click yellow"] * 9)))

    @evaluate("endless")
    async def endless(c):
        small = {"width": 400, "height": 600}
        with contextlib.suppress(CaptureFailed):
            await visit(c, page=journey("/flow.html", "; ".join(["click lime"] * 40), viewport=small))

    @evaluate("broken model", capture={"model": "openai-chat:wild"})
    async def broken_model(c):
        with contextlib.suppress(Exception):
            await visit(c, page=journey("/flow.html", "click lime"))

    @evaluate("no language model", judge={"model": "typesafe:jev-1.14.0"})
    async def no_language_model(c):
        await visit(c, page=journey("/flow.html", "click lime"))
