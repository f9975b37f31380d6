"""A file that a try left in the store."""

import hashlib
from typing import Self

from evalfarm.core.values import Value


class Artifact(Value):
    name: str
    #: Relative to the attempt's `dir`.
    path: str
    media_type: str
    sha256: str
    size: int
    #: False once retention has removed the file.
    kept: bool = True

    @classmethod
    def of(cls, name: str, path: str, media_type: str, data: bytes) -> Self:
        digest = hashlib.sha256(data).hexdigest()
        return cls(name=name, path=path, media_type=media_type, sha256=digest, size=len(data))
