"""One run that fills every view of the studio. The agents are scripts, and the model is a stand-in."""

import json

from evalfarm import Compare, Environment, Question, Usage, agents, evaluate, expect
from evalfarm.agents.report import Charge


class Careful(agents.Agent):
    """The same script, printing tool calls as a coding agent does."""

    name = "careful"

    def command(self, session):
        return "python3 builder.py careful"

    def read(self, line, report):
        event = json.loads(line)
        report.think(event.get("think", ""))
        report.say(event.get("say", ""))
        if "call" in event:
            report.call(event["call"], event["input"])
            report.result(event["output"], failed=event.get("failed", False))
            report.charge(event["call"], Charge(Usage(9_000, len(line)), cost=0.05 + len(line) / 20_000))


hasty = agents.Command("python3 builder.py hasty", name="hasty", cost=0.04)
plain = Environment("plain", workspace="site")
guided = plain.extend("guided", files={"DESIGN.md": "Use the shop's green, and cards of equal width.\n"})
SERVE = "python3 -m http.server $PORT"


@evaluate(
    "pricing page",
    agent=[Careful(), hasty],
    compare=Compare(plain, [guided]),
    questions=[Question("Which page keeps to the shop's green?", artifacts=["pricing"])],
)
async def pricing_page(c):
    await c.write_file(".number", str(c.attempt.number))
    await c.send("Build the pricing page: three plans side by side. Follow DESIGN.md if there is one.")
    shot = await c.capture(await c.serve(SERVE), name="pricing")
    c.log(f"the page has {len(shot.text.split())} words")
    expect(shot.page_errors, "no script errors").to_equal([])
    verdict = await c.judge("Do three plans fill the page, side by side?", artifacts=[shot])
    expect(verdict, "three plans").to_pass()


@evaluate("sales dashboard", environment=plain, agent=Careful())
async def sales_dashboard(c):
    await c.write_file(".number", "1")
    await c.send("Build the dashboard: three figures above a chart of the week.")
    app = await c.serve(SERVE)
    await c.capture(app, name="desktop", baseline=True)
    await c.capture(app, name="phone", viewport={"width": 390, "height": 844, "mobile": True})


@evaluate("choose a plan", environment=plain)
async def choose_a_plan(c):
    if c.attempt.number == 3:
        raise KeyError("coupon")
    app = await c.serve(SERVE)
    cart = await c.capture(app, path="/pricing.html", name="cart", instructions=["Choose the Pair plan"])
    expect(cart, "the plan is in the cart").to_contain("Pair is in your cart")
