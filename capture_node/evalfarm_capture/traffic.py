"""A page's requests: which are in flight, which failed, and how its documents were answered.

Reporting them costs Chromium a quarter of the time that a dev server's hundreds of modules take to load. So
where only the load is waited for, the reports are off from the first few scripts until the document is
parsed. What fails meanwhile reaches the log, and what is yet to be drawn is asked of the page itself.
"""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from evalfarm.core.errors import CaptureVoid
from evalfarm_capture.devtools import Message, Session
from evalfarm_capture.journal import Lines, clip

#: A page is idle with this many requests in flight, which leaves room for long polls.
IDLE_REQUESTS = 2
#: Chromium's words for trouble on the node itself.
_NODE_ERRORS = ("net::ERR_NETWORK_CHANGED", "net::ERR_PROXY_CONNECTION_FAILED")
_NAMED_REQUESTS = 5
_SCRIPTS_WATCHED = 16
_VITE_CLIENT = "/@vite/client"
_VITE_DEPENDENCY = re.compile(r"/deps/[^/]+\.js\?v=[0-9a-f]{8}$")
_LOGGED_FAILURE = re.compile(r"status of (\d{3})|(net::\w+)")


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
    def __init__(self, session: Session, frame: str, on_change: Callable[[], None]) -> None:
        self.in_flight: dict[str, Request] = {}
        self.failed = Lines()
        #: The main frame's latest requests for a document, by loader.
        self.documents: dict[str, Request] = {}
        #: A script of the current document was answered with 504, or is a dependency that Vite has replaced.
        self.stale_script = False
        self.is_vite = False
        #: When more than `IDLE_REQUESTS` were last in flight.
        self.busy_until = 0.0
        #: Nothing will count requests, so the reports may be off for a while.
        self.may_look_away = False
        self.looked_away = False
        self._watching = False
        self._scripts = 0
        self._listed: set[str] = set()
        self._fault: str | None = None
        self._session = session
        self._frame = frame
        self._on_change = on_change
        session.on(
            {
                "Network.requestWillBeSent": self._began,
                "Network.responseReceived": self._answered,
                "Network.loadingFinished": self._ended,
                "Network.loadingFailed": self._failed,
            }
        )
        self.watch()

    def watch(self) -> None:
        """Has every request reported from now on."""
        self.may_look_away = False
        if not self._watching:
            self._watching = True
            self._session.post("Network.enable", {"maxTotalBufferSize": 0, "maxPostDataSize": 1})

    def verify(self) -> None:
        """Raises if the node, and not the app, has failed a request."""
        if self._fault:
            raise CaptureVoid(f"the capture node's own network failed ({self._fault})")

    def keep_only(self, loader: str) -> None:
        """A new document has replaced the old one, whose requests will never be heard of again."""
        self.in_flight = {key: request for key, request in self.in_flight.items() if request.loader == loader}
        self.documents = {key: request for key, request in self.documents.items() if key == loader}
        self.stale_script = False
        if self.looked_away:
            self.watch()

    def forget_frame(self, frame: str) -> None:
        for key in [key for key, request in self.in_flight.items() if request.frame == frame]:
            self._ended({"requestId": key})

    def describe(self) -> str:
        """The requests in flight, oldest first."""
        requests = list(self.in_flight.values())
        more = f" and {len(requests) - _NAMED_REQUESTS} more" if len(requests) > _NAMED_REQUESTS else ""
        return ", ".join(map(str, requests[:_NAMED_REQUESTS])) + more

    def logged(self, entry: Message) -> None:
        """The log's word of a failed request, which counts only where no report has told of it."""
        key, failure = entry["networkRequestId"], _LOGGED_FAILURE.search(entry["text"])
        if failure and key not in self.in_flight and key not in self._listed:
            self.stale_script |= failure[1] == "504"
            self._list(key, clip(entry.get("url", "")), failure[1] or failure[2])

    def _began(self, event: Message) -> None:
        url, kind, loader = event["request"]["url"], event.get("type", "Other"), event["loaderId"]
        # An event stream is meant to stay open. A worker's script has no loader, and ends out of our sight.
        if not self._watching or kind == "EventSource" or not loader or not url.startswith("http"):
            return
        method, frame = event["request"]["method"], event.get("frameId")
        request = self.in_flight[event["requestId"]] = Request(
            method, url, kind, frame, loader, time.monotonic()
        )
        if kind == "Document" and frame == self._frame:
            self.documents[loader] = request
        self._scripts += kind == "Script"
        self.is_vite |= url.endswith(_VITE_CLIENT)
        # Modules are asked for in bursts, so counting them is too late where one is known to be coming.
        if self.may_look_away and (self._scripts > _SCRIPTS_WATCHED or self.is_vite):
            self._watching, self.looked_away, self.in_flight = False, True, {}
            self._session.post("Network.disable")
        self._on_change()

    def _answered(self, event: Message) -> None:
        if request := self.in_flight.get(event["requestId"]):
            request.status = event["response"]["status"]
            self.stale_script |= request.status == 504 and request.kind == "Script"
            if request.status >= 400:
                self._list(event["requestId"], str(request), str(request.status))

    def _failed(self, event: Message) -> None:
        if request := self.in_flight.get(event["requestId"]):
            request.error = error = event["errorText"] or event.get("blockedReason", "blocked")
            if request.status < 400 and not event.get("canceled"):
                self._list(event["requestId"], str(request), error)
        self._ended(event)

    def _ended(self, event: Message) -> None:
        if len(self.in_flight) > IDLE_REQUESTS:
            self.busy_until = time.monotonic()
        self.in_flight.pop(event["requestId"], None)
        self._on_change()

    def _list(self, key: str, request: str, failure: str) -> None:
        self._listed.add(key)
        self.stale_script |= bool(_VITE_DEPENDENCY.search(request))
        if failure in _NODE_ERRORS:
            self._fault = failure
        # Only some builds of Chromium ask for an icon that the page never named.
        if not request.endswith("/favicon.ico"):
            self.failed.add(f"{request}: {explain(failure)}")


def explain(error: str | None) -> str:
    """Chromium blames its proxy for an address that the sandbox could not reach."""
    return "could not connect" if error == "net::ERR_SOCKS_CONNECTION_FAILED" else str(error)
