"""Ways to photograph one app: signed out, signed in with all of its scrolling pane, and on a phone.

To guard the pictures against change, add `baseline=True` to a capture, run once, and run
`evalfarm approve latest`.
"""

import asyncio

from evalfarm import CaptureFailed, Environment, evaluate, expect

dashboard = Environment("dashboard", workspace="apps/dashboard")


@evaluate("orders page", environment=dashboard, tags=["web"])
async def orders_page(c):
    app = await c.serve("python3 -m http.server $PORT")
    # The time differs in every shot, so it is covered.
    signed_in = {"local_storage": {"user": "Ada"}, "mask": ["time"]}
    visitor, orders, phone = await asyncio.gather(
        c.capture(app, name="signed-out"),
        c.capture(app, name="orders", viewport="full-page", **signed_in),
        c.capture(app, name="phone", viewport={"mobile": True}, **signed_in),
    )
    expect(visitor, "asks a visitor to sign in").to_contain("Please sign in")
    expect(orders, "lists the last order").to_contain("Order 1030")
    expect(orders.height > 720, "the whole pane is in the picture").to_pass()
    expect(phone.page_errors, "throws no error").to_equal([])

    # A failure that is caught fails nothing, so an eval can score what is optional.
    try:
        await c.capture(9090, name="admin", timeout="500ms")
        c.score("has an admin site", 1)
    except CaptureFailed:
        c.score("has an admin site", 0)
