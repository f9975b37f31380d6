"""The least that a run with a browser can do."""

from evalfarm import Context, Environment, evaluate


@evaluate("one capture", environment=Environment("small", workspace="apps/small"))
async def one_capture(c: Context) -> None:
    shot = await c.capture(await c.serve("python3 -m http.server $PORT"))
    assert "A small page" in shot.text
