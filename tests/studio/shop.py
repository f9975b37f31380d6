"""The project in `shop/`, and a stand-in model that answers from the pictures that it is sent."""

import shutil
from pathlib import Path

from tests.farm import Project

BUTTON = (0.5, 0.7)


def a_shop(root, env):
    shutil.copytree(Path(__file__).with_name("shop"), root, dirs_exist_ok=True)
    settings = (root / "evalfarm.toml").read_text()
    return Project(root, {"evalfarm.toml": settings}, env)


def _at(picture, x, y):
    return picture.getpixel((int(x * picture.width), int(y * picture.height)))


def _is_green(picture):
    red, green, blue = _at(picture, BUTTON[0] - 0.1, BUTTON[1])
    return green > max(red, blue)


def mind(request):
    picture = request.pictures[0]
    if "winner" in request.fields:
        winner = "A" if _is_green(picture) else "B"
        return {"winner": winner, "explanation": f"Attempt {winner} has green buttons; the other does not."}
    if "score" in request.fields:
        if _at(picture, 0.75, BUTTON[1]) == _at(picture, 0.99, 0.99):
            return {
                "score": 0.1,
                "explanation": "The right half of the page is empty, with no third plan in it.",
            }
        return {"score": 0.96, "explanation": "Solo, Pair and Office stand side by side, each with a price."}
    if "click" in request.text:
        return {"action": "done", "explanation": "The heading now says that Pair is in the cart."}
    place = {"x": BUTTON[0] * picture.width, "y": BUTTON[1] * picture.height}
    return {"action": "click", "explanation": "The middle card is Pair, and its button is in view.", **place}
