"""What `helm test` runs. The farm's default sandbox image must have python3."""

from evalfarm import evaluate, expect


@evaluate("a sandbox runs a command", tags=["sandbox"], timeout="2m")
async def command(c):
    result = await c.exec("echo ready")
    expect(result.stdout, "its output").to_equal("ready\n")


@evaluate("a capture node sees the sandbox's page", timeout="2m")
async def page(c):
    await c.write_file("index.html", "<h1>The farm works</h1>")
    shot = await c.capture(await c.serve("python3 -m http.server $PORT"))
    expect(shot.text, "the page's text").to_contain("The farm works")
    expect((await shot.read())[1:4], "the stored picture").to_equal(b"PNG")
