"""Screenshots made of plain colours, and finding those colours again."""

import io

from PIL import Image, ImageChops

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def png(width=1280, height=720, colour="white", boxes=()):
    image = Image.new("RGB", (width, height), colour)
    for fill, box in boxes:
        image.paste(fill, box)
    image.save(encoded := io.BytesIO(), "PNG", compress_level=1)
    return encoded.getvalue()


def find(image, colour):
    """The box around the pixels of nearly that colour, or None."""
    red, green, blue = ImageChops.difference(image, Image.new("RGB", image.size, colour)).split()
    distance = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    return distance.point(lambda value: 255 * (value < 40)).getbbox()
