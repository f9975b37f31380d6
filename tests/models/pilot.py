"""A mind for journeys. It knows nothing of the page, and finds each target by its colour in the picture.

A goal is a list of moves, such as "click red; type Ada; key Enter". After the last one it says done.
"""

import math
import re

from PIL import ImageColor

from tests.models.pngs import find

SEARCHING = "It is not in sight."


def goal_of(request):
    return re.match(r"The goal: (.*)", request.text)[1]


def pilot(request):
    moves = goal_of(request).split("; ")
    history = re.findall(r"^\d+\. \{.*", request.text, re.MULTILINE)
    made = sum(SEARCHING not in line for line in history)
    if made == len(moves):
        return {"explanation": "That was all.", "action": "done"}
    action, _, rest = moves[made].partition(" ")
    move = {"explanation": f"Move {made + 1}.", "action": action}
    if action in ("type", "key"):
        move["text"], _, rest = rest.partition(" at ")
    if action == "scroll":
        move["direction"], _, rest = rest.partition(" at ")
    for prefix, colour in zip(("", "end_"), filter(None, rest.split(" to ")), strict=False):
        if not (point := locate(request, ImageColor.getrgb(colour))):
            return {"explanation": SEARCHING, "action": "scroll", "direction": "down"}
        move[f"{prefix}x"], move[f"{prefix}y"] = point
    return move


def locate(request, colour):
    """The middle of that colour in the last picture, in the units that the real provider would answer in."""
    picture = as_the_provider_sees(request.pictures[-1], request.protocol)
    if not (box := find(picture, colour)):
        return None
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    if request.protocol == "gemini":
        x, y = x * 1000 / picture.width, y * 1000 / picture.height
    return round(x), round(y)


def as_the_provider_sees(picture, protocol):
    """Providers shrink a large picture without saying so."""
    width, height = picture.size
    if protocol == "messages":
        scale = min(1568 / max(width, height), math.sqrt(1_150_000 / (width * height)))
    else:
        scale = min(2048 / max(width, height), 768 / min(width, height))
    return picture if scale >= 1 else picture.resize((int(width * scale), int(height * scale)))
