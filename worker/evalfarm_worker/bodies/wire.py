"""The messages between a worker and a body: msgpack lists on a socket pair.

To the body: its orders, then `[id, None, result]` or `[id, error's name, text]`.
To the worker: `[id, call, arguments]`, where an id of None wants no answer.
"""

from collections.abc import Mapping

import msgpack

from evalfarm.core.limits import MAX_FILE_BYTES, MIB
from evalfarm.errors import BrowserDisabled, CaptureFailed, FileMissing, UsageError

#: The errors that a body gets to see. Any other ends the try without asking, so that
#: `except Exception` cannot turn a fault of the farm into a result.
CATCHABLE = {kind.__name__: kind for kind in (CaptureFailed, FileMissing, BrowserDisabled, UsageError)}

MAX_MESSAGE_BYTES = MAX_FILE_BYTES + MIB
READ_BYTES = 256 * 1024


def pack(message: object) -> bytes:
    return msgpack.packb(message, unicode_errors="replace", default=_plain)


def unpacker() -> msgpack.Unpacker:
    return msgpack.Unpacker(max_buffer_size=MAX_MESSAGE_BYTES, read_size=4096, strict_map_key=False)


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    raise UsageError(f"a context call cannot take {value!r:.80}, which is a {type(value).__name__}")
