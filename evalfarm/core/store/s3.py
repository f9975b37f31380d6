"""A store in an S3-compatible bucket."""

import asyncio
import base64
import hashlib
import shutil
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import boto3
import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError
from urllib3.exceptions import HTTPError

from evalfarm.core.errors import StoreDown
from evalfarm.core.patience import patiently
from evalfarm.core.store.store import NotStored, Store, Stored

_T = TypeVar("_T")

_CONNECTIONS = 32
_ROLE_TRIES = 5
_KEYS_PER_DELETE = 1000
#: Faults that pass, though they come with a status of 400 or 409.
_PASSING = (
    "RequestTimeout",
    "IncompleteBody",
    "OperationAborted",
    "ConditionalRequestConflict",
    "Throttling",
)


class _Away(StoreDown):
    """A failure that may pass."""


class S3Store(Store):
    def __init__(self, url: str, endpoint: str | None, patience_seconds: float) -> None:
        self._url = url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/".removeprefix("/")
        self._patience_seconds = patience_seconds
        self._threads = ThreadPoolExecutor(_CONNECTIONS, "s3")
        config = Config(
            signature_version="s3v4",
            # Many S3-compatible stores refuse the checksums that boto3 otherwise adds.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            s3={"addressing_style": "path" if endpoint else "auto"},
            max_pool_connections=_CONNECTIONS,
            connect_timeout=5,
            read_timeout=30,
            retries={"total_max_attempts": 1},
        )
        # A node's role is looked up once, and by default with a single try of one second.
        session = botocore.session.Session()
        session.set_config_variable("metadata_service_num_attempts", _ROLE_TRIES)
        self._client = boto3.Session(botocore_session=session).client(
            "s3", endpoint_url=endpoint, config=config
        )
        self._client.meta.events.register("before-sign.s3.DeleteObjects", _use_content_md5)

    async def put(self, key: str, data: bytes | Path, media_type: str = "application/octet-stream") -> None:
        def write() -> None:
            if isinstance(data, bytes):
                self._client.put_object(**self._at(key), Body=data, ContentType=media_type)
            else:
                with data.open("rb") as file:
                    self._client.put_object(**self._at(key), Body=file, ContentType=media_type)

        await self._do(key, write)

    async def get(self, key: str) -> bytes:
        return await self._do(key, lambda: self._client.get_object(**self._at(key))["Body"].read())

    async def download(self, key: str, target: Path) -> None:
        def copy() -> None:
            with target.open("wb") as file:
                shutil.copyfileobj(self._client.get_object(**self._at(key))["Body"], file)

        await self._do(key, copy)

    async def exists(self, key: str) -> bool:
        try:
            await self._do(key, lambda: self._client.head_object(**self._at(key)))
        except NotStored:
            return False
        return True

    async def list(self, folder: str) -> Sequence[Stored]:
        def read() -> Sequence[Stored]:
            paginator = self._client.get_paginator("list_objects_v2")
            found = [
                Stored(
                    o["Key"].removeprefix(self._prefix), o["Size"], o["LastModified"].timestamp(), o["ETag"]
                )
                for page in paginator.paginate(Bucket=self._bucket, Prefix=self._prefix + folder)
                for o in page.get("Contents", [])
                if not o["Key"].endswith("/")
            ]
            return sorted(found, key=lambda stored: stored.key)

        return await self._do(folder, read)

    async def delete(self, keys: Iterable[str]) -> None:
        left = [self._prefix + key for key in keys]

        def remove() -> None:
            while batch := left[-_KEYS_PER_DELETE:]:
                answer = self._client.delete_objects(
                    Bucket=self._bucket, Delete={"Objects": [{"Key": key} for key in batch], "Quiet": True}
                )
                if failures := answer.get("Errors"):  # reported under HTTP 200
                    raise _Away(f"{self._url} would not delete {failures[0]['Key']}: {failures[0]['Code']}")
                del left[-_KEYS_PER_DELETE:]

        await self._do("", remove)

    async def prepare(self) -> None:
        def create() -> None:
            region = self._client.meta.region_name
            where: Any = {"CreateBucketConfiguration": {"LocationConstraint": region}}
            try:
                self._client.create_bucket(
                    Bucket=self._bucket, **({} if region in ("us-east-1", "aws-global") else where)
                )
            except ClientError as error:
                if error.response["Error"]["Code"] not in ("BucketAlreadyOwnedByYou", "BucketAlreadyExists"):
                    raise

        try:
            await self._do("", lambda: self._client.head_bucket(Bucket=self._bucket))
        except NotStored:
            await self._do("", create)

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    async def _do(self, key: str, action: Callable[[], _T]) -> _T:
        def translated() -> _T:
            try:
                return action()
            except ClientError as error:
                if (code := error.response.get("Error", {}).get("Code")) in ("NoSuchKey", "404"):
                    raise NotStored(f"the store has no {key}") from None
                status = error.response["ResponseMetadata"]["HTTPStatusCode"]
                kind = _Away if status >= 500 or status in (408, 429) or code in _PASSING else StoreDown
                raise kind(f"the store at {self._url} refused: {error}") from error
            except (NoCredentialsError, ParamValidationError) as error:
                raise StoreDown(f"the store at {self._url} cannot be used: {error}") from error
            except (BotoCoreError, HTTPError) as error:  # reading a body lets urllib3's through
                raise _Away(f"the store at {self._url} cannot be reached: {error}") from error

        loop = asyncio.get_running_loop()
        return await patiently(
            lambda: loop.run_in_executor(self._threads, translated), _Away, self._patience_seconds
        )


def _use_content_md5(request: Any, **_: object) -> None:
    """Older stores demand Content-MD5 on a batch delete, not the CRC32 that boto3 sends. Some refuse both."""
    del request.headers["x-amz-checksum-crc32"], request.headers["x-amz-sdk-checksum-algorithm"]
    digest = hashlib.md5(request.body, usedforsecurity=False).digest()
    request.headers["Content-MD5"] = base64.b64encode(digest).decode()
