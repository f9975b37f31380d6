"""Does a design guide change what the agent builds? One body, in two arms."""

from site_builder import SERVE, TASK, builder, site

from evalfarm import Compare, Question, evaluate, expect

guided = site.extend("guided", files={"DESIGN.md": "Put a visible label above every field.\n"})


@evaluate(
    "design guide",
    agent=builder,
    compare=Compare(site, [guided]),
    runs=2,
    questions=[Question("Which page says more clearly what each field is for?", artifacts=["sign-in"])],
)
async def design_guide(c):
    await c.send(TASK)
    shot = await c.capture(await c.serve(SERVE), name="sign-in")
    expect(shot, "has a way in").to_contain("Sign in")
    c.score("labels", (await c.read_file("index.html")).count(b"<label"))
