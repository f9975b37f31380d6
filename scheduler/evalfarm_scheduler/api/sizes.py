"""Refuses oversized requests before they are read."""

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evalfarm.core.limits import MAX_BUNDLE_BYTES, MAX_REQUEST_BYTES, MIB
from evalfarm_scheduler.api.problems import refusal


class SizeLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_bundle = scope["path"].startswith("/api/bundles/")
        limit = MAX_BUNDLE_BYTES if is_bundle else MAX_REQUEST_BYTES
        detail = f"a {'bundle' if is_bundle else 'request'} can have at most {limit // MIB} MiB"
        if int(Headers(scope=scope).get("content-length", 0)) > limit:
            await refusal(413, detail)(scope, receive, send)
            return
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, detail)
            return message

        await self._app(scope, counted, send)
