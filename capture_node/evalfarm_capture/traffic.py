"""A page's requests: which are in flight, which failed, and how its documents were answered."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from evalfarm.core.errors import CaptureVoid
from evalfarm_capture.devtools import Handlers, Message
from evalfarm_capture.journal import Lines, clip

#: A page is idle with this many requests in flight, which leaves room for long polls.
IDLE_REQUESTS = 2
#: Chromium's words for trouble on the node itself.
_NODE_ERRORS = ("net::ERR_NETWORK_CHANGED", "net::ERR_PROXY_CONNECTION_FAILED")
_NAMED_REQUESTS = 5


@dataclass(slots=True)
class Request:
    method: str
    url: str
    #: Chromium's resource type: Document, Script, Font and so on.
    kind: str
    frame: str | None
    loader: str
    began: float
    status: int = 0
    error: str | None = None

    def __str__(self) -> str:
        return f"{self.method} {clip(self.url)}"


class Traffic:
    def __init__(self, frame: str, on_change: Callable[[], None]) -> None:
        self.in_flight: dict[str, Request] = {}
        self.failed = Lines()
        #: The main frame's latest requests for a document, by loader.
        self.documents: dict[str, Request] = {}
        #: The last script of the current document that was answered with 504.
        self.stale_script: Request | None = None
        #: When more than `IDLE_REQUESTS` were last in flight.
        self.busy_until = 0.0
        self._fault: str | None = None
        self._frame = frame
        self._on_change = on_change

    @property
    def handlers(self) -> Handlers:
        return {
            "Network.requestWillBeSent": self._began,
            "Network.responseReceived": self._answered,
            "Network.loadingFinished": self._ended,
            "Network.loadingFailed": self._failed,
        }

    def verify(self) -> None:
        """Raises if the node, and not the app, has failed a request."""
        if self._fault:
            raise CaptureVoid(f"the capture node's own network failed ({self._fault})")

    def keep_only(self, loader: str) -> None:
        """A new document has replaced the old one, whose requests will never be heard of again."""
        self.in_flight = {key: request for key, request in self.in_flight.items() if request.loader == loader}
        self.documents = {key: request for key, request in self.documents.items() if key == loader}
        self.stale_script = None

    def forget_frame(self, frame: str) -> None:
        for key in [key for key, request in self.in_flight.items() if request.frame == frame]:
            self._ended({"requestId": key})

    def describe(self) -> str:
        """The requests in flight, oldest first."""
        requests = list(self.in_flight.values())
        more = f" and {len(requests) - _NAMED_REQUESTS} more" if len(requests) > _NAMED_REQUESTS else ""
        return ", ".join(map(str, requests[:_NAMED_REQUESTS])) + more

    def _began(self, event: Message) -> None:
        url, kind, loader = event["request"]["url"], event.get("type", "Other"), event["loaderId"]
        # An event stream is meant to stay open. A worker's script has no loader, and ends out of our sight.
        if kind == "EventSource" or not loader or not url.startswith("http"):
            return
        request = Request(
            event["request"]["method"], url, kind, event.get("frameId"), loader, time.monotonic()
        )
        self.in_flight[event["requestId"]] = request
        if kind == "Document" and request.frame == self._frame:
            self.documents[loader] = request
        self._on_change()

    def _answered(self, event: Message) -> None:
        if request := self.in_flight.get(event["requestId"]):
            request.status = event["response"]["status"]
            if request.status == 504 and request.kind == "Script":
                self.stale_script = request
            # Only some builds of Chromium ask for an icon that the page never named.
            if request.status >= 400 and not request.url.endswith("/favicon.ico"):
                self.failed.add(f"{request}: {request.status}")

    def _failed(self, event: Message) -> None:
        if event["errorText"] in _NODE_ERRORS:
            self._fault = event["errorText"]
        if request := self.in_flight.get(event["requestId"]):
            request.error = event["errorText"] or event.get("blockedReason", "blocked")
            if request.status < 400 and not event.get("canceled"):
                self.failed.add(f"{request}: {explain(request.error)}")
        self._ended(event)

    def _ended(self, event: Message) -> None:
        if len(self.in_flight) > IDLE_REQUESTS:
            self.busy_until = time.monotonic()
        self.in_flight.pop(event["requestId"], None)
        self._on_change()


def explain(error: str | None) -> str:
    """Chromium blames its proxy for an address that the sandbox could not reach."""
    return "could not connect" if error == "net::ERR_SOCKS_CONNECTION_FAILED" else str(error)
