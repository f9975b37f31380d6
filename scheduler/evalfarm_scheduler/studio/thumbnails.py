"""Small pictures for the contact sheet. They are kept in memory only, so looking writes nothing."""

import asyncio
import io
import struct
import zlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable

from PIL import Image

from evalfarm.core.limits import MIB
from evalfarm.core.store import Unreadable

MEDIA_TYPE = "image/jpeg"

_BOX = (512, 288)
_NARROW = 600
_CACHED_BYTES = 32 * MIB
_AT_ONCE = 4


def thumbnail(png: bytes) -> bytes:
    """The page's first screenful."""
    try:
        with Image.open(io.BytesIO(_first_screenful(png)), formats=["PNG"]) as image:
            image.thumbnail(_BOX, reducing_gap=1)
            small = io.BytesIO()
            image.convert("RGB").save(small, "JPEG", quality=85, subsampling=0)
    except (OSError, struct.error) as error:
        raise Unreadable(f"the file is not a whole PNG: {error}") from None
    return small.getvalue()


def _first_screenful(png: bytes) -> bytes:
    """Lowers the height in the header, so that the rest of a 40,000 px page is never decoded."""
    width, height = struct.unpack(">II", png[16:24])
    screenful = round(width * (2.2 if width < _NARROW else _BOX[1] / _BOX[0]))
    header = png[12:20] + struct.pack(">I", min(height, screenful)) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


class Thumbnails:
    def __init__(self) -> None:
        self._cache: OrderedDict[str, bytes] = OrderedDict()
        self._size = 0
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def get(self, key: str, read: Callable[[], Awaitable[bytes]]) -> bytes:
        if key not in self._cache:
            async with self._turns:
                made = await asyncio.to_thread(thumbnail, await read())
            self._size += len(made) - len(self._cache.get(key, b""))
            self._cache[key] = made
        self._cache.move_to_end(key)
        while self._size > _CACHED_BYTES:
            self._size -= len(self._cache.popitem(last=False)[1])
        return self._cache[key]
