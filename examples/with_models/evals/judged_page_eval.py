"""A model checks a fact in a screenshot, and another in the diff."""

from site_builder import SERVE, TASK, builder, site

from evalfarm import evaluate, expect


@evaluate("judged page", environment=site, agent=builder)
async def judged_page(c):
    await c.send(TASK)
    shot = await c.capture(await c.serve(SERVE), name="sign-in")

    # With artifacts, the judge sees only the picture, and none of the agent's claims.
    fields = await c.judge("Does the page show an email field and a password field?", artifacts=[shot])
    expect(fields, "two fields").to_pass()

    hidden = await c.judge('Does the password input have type="password"?', include=["diff"])
    expect(hidden, "hides the password").to_pass()
