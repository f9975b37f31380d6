"""A vision model shops, and a plain check reads the page that it ends on."""

from evalfarm import Environment, Wait, evaluate, expect

shop = Environment("shop", workspace="apps/shop")


@evaluate("journey to the cart", environment=shop)
async def journey_to_the_cart(c):
    app = await c.serve("python3 -m http.server $PORT")
    cart = await c.capture(
        app,
        name="cart",
        instructions=["Add one blue mug to the cart", Wait("idle"), "Open the cart"],
    )
    expect(cart, "the cart holds the mug").to_contain("1 × Blue mug")
