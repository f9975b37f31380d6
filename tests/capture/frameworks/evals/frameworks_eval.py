"""Real dev servers, started cold. `copy-packages` comes from the test, on PATH."""

from evalfarm import Environment, evaluate

QUIET = {"NEXT_TELEMETRY_DISABLED": "1", "CI": "1"}


@evaluate("vite", environment=Environment("vite", workspace="vite", setup=["copy-packages"]))
async def vite(c):
    await c.capture(await c.serve("node_modules/.bin/vite --port $PORT"), timeout="4m")


@evaluate(
    "next",
    environment=Environment("next", workspace="next", setup=["copy-packages"], env=QUIET, network="none"),
)
async def next_js(c):
    await c.capture(await c.serve("node_modules/.bin/next dev"), wait="idle", timeout="4m")
