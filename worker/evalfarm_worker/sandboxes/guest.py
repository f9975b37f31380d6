"""The worker's side of the guest's protocol. It outlasts broken routes, and trusts nothing that it hears."""

import asyncio
import contextlib
import functools
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, NoReturn

from pydantic import TypeAdapter, ValidationError

from evalfarm.core.errors import GuestMisbehaved, RouteDown, SandboxLost
from evalfarm.core.patience import patiently
from evalfarm.core.routes import Stream
from evalfarm.core.tasks import first_of
from evalfarm.errors import EvalfarmError, UsageError
from evalfarm_guest import wire

Outage = Callable[[], contextlib.AbstractContextManager[object]]

_BEAT_SECONDS = 5
_SILENT_BEATS = 6
#: How many pieces of a large transfer are on their way at once.
_WINDOW = 4


class OperationFailed(SandboxLost):
    """The guest could not do what it was asked. Callers reword the causes that are the eval's to mend."""

    def __init__(self, operation: str, errno: int, cause: str) -> None:
        super().__init__(f'the sandbox could not carry out "{operation}": {cause}')
        self.errno = errno
        self.cause = cause


class Guest:
    def __init__(self, connect: Callable[[], Awaitable[Stream]], patience: float, on_outage: Outage) -> None:
        self._connect = connect
        self._patience = patience
        self._on_outage = on_outage
        self._last_number = 0
        #: Each unanswered request's frame, which is sent again on every new stream, and its future answer.
        self._waiting: dict[int, tuple[bytes, asyncio.Future[Any]]] = {}
        self._answered: list[int] = []
        self._unsent: deque[bytes] = deque()
        self._has_unsent = asyncio.Event()
        self._ending: EvalfarmError | None = None
        self._ended = asyncio.Event()

    async def ask(self, shape: Any, operation: str, /, **arguments: object) -> Any:
        """Has the guest carry out an operation, exactly once. Its result must be of type `shape`."""
        return (await self.ask_each(shape, operation, [arguments]))[0]

    async def ask_each(self, shape: Any, operation: str, pieces: Iterable[Mapping[str, object]]) -> list[Any]:
        """The same for many requests, which are carried out in order, without waiting for each in turn."""
        numbers: deque[int] = deque()
        results: list[Any] = []
        try:
            for arguments in pieces:
                numbers.append(self._request(operation, arguments))
                if len(numbers) == _WINDOW:
                    results.append(await self._result(numbers.popleft(), operation, shape))
            while numbers:
                results.append(await self._result(numbers.popleft(), operation, shape))
        finally:
            for number in numbers:
                del self._waiting[number]
        return results

    def tell(self, operation: str, /, **arguments: object) -> None:
        """Asks without waiting for the answer, as a task that is being cancelled must."""
        if not self._ending:
            number = self._request(operation, arguments)
            self._waiting[number][1].add_done_callback(lambda _: self._waiting.pop(number))

    def end(self, reason: EvalfarmError) -> None:
        """Makes every request, now and later, raise. The first reason stands."""
        self._ending = self._ending or reason
        self._ended.set()
        for _, answer in self._waiting.values():
            if not answer.done():
                answer.set_result(None)

    def misbehaved(self, what: str) -> GuestMisbehaved:
        self.end(error := GuestMisbehaved(f"the sandbox's guest sent {what}"))
        return error

    async def ended(self) -> NoReturn:
        await self._ended.wait()
        assert self._ending
        raise self._ending

    async def stay_attached(self) -> None:
        """Carries requests and answers until the guest has ended."""
        try:
            await first_of(self._attach_again_and_again(), self.ended())
        except wire.WireError as error:
            self.misbehaved(str(error))
        except EvalfarmError as error:
            self.end(error)
        finally:
            self.end(SandboxLost("the sandbox has been closed"))

    def _request(self, operation: str, arguments: Mapping[str, object]) -> int:
        if self._ending:
            raise self._ending
        try:
            request = wire.pack((self._last_number + 1, self._answered[:1000], operation, arguments))
        except UnicodeEncodeError as error:
            raise UsageError(f"text for the sandbox is not valid Unicode: {error}") from None
        if len(request) > wire.MAX_FRAME_BYTES:
            raise UsageError(
                f"{len(request):,} bytes of commands, paths or variables are too many; use a file"
            )
        del self._answered[:1000]
        self._last_number += 1
        self._waiting[self._last_number] = request, asyncio.get_running_loop().create_future()
        self._unsent.append(request)
        self._has_unsent.set()
        return self._last_number

    async def _result(self, number: int, operation: str, shape: Any) -> Any:
        try:
            answer = await self._waiting[number][1]
        finally:
            del self._waiting[number]
        if answer is None:
            await self.ended()
        result, problem = answer
        try:
            if problem is not None:
                errno, cause = _checker(tuple[int, str]).validate_python(problem, strict=True)
                raise OperationFailed(operation, errno, cause[:1000])
            return _checker(shape).validate_python(result, strict=True)
        except ValidationError:
            raise self.misbehaved(f'a malformed answer to "{operation}"') from None

    async def _attach_again_and_again(self) -> NoReturn:
        while True:
            # An outage lasts until the guest has answered something, and not merely let us in.
            with contextlib.ExitStack() as outage:
                outage.enter_context(self._on_outage())
                await patiently(functools.partial(self._attach, outage.close), RouteDown, self._patience)
            await asyncio.sleep(0.01)

    async def _attach(self, recovered: Callable[[], None]) -> None:
        """Uses one stream until it breaks. Raises `RouteDown` only if it never brought an answer."""
        stream = await self._connect()
        stream.frames.limit = wire.MAX_FRAME_BYTES
        self._unsent = deque(request for request, answer in self._waiting.values() if not answer.done())
        worked = False

        async def listen() -> None:
            nonlocal worked
            self._deliver(await stream.receive())
            worked = True
            recovered()
            while True:
                self._deliver(await stream.receive())

        try:
            await first_of(listen(), self._speak(stream), self._beat(stream))
        except RouteDown:
            if not worked:
                raise
        finally:
            await stream.close()

    def _deliver(self, payload: bytes) -> None:
        match wire.unpack(payload):
            case (int(number), result, problem) if 0 < number <= self._last_number:
                self._answered.append(number)
                if number in self._waiting and not (answer := self._waiting[number][1]).done():
                    answer.set_result((result, problem))
                # Each request is answered at most twice on a stream: when it ends, and when it is repeated.
                if len(self._answered) <= 2 * self._last_number + 1000:
                    return
        raise wire.WireError("something that answers no request")

    async def _speak(self, stream: Stream) -> None:
        while True:
            while self._unsent:
                await stream.send(self._unsent.popleft())
            self._has_unsent.clear()
            await self._has_unsent.wait()

    async def _beat(self, stream: Stream) -> None:
        """Keeps the guest alive, and notices a route that has gone silent."""
        # Beats are counted, not seconds, so that a worker that was itself paused blames nobody.
        silent = 0
        while silent < _SILENT_BEATS:
            began = time.monotonic()
            self.tell("health")
            await asyncio.sleep(_BEAT_SECONDS)
            silent = 0 if stream.heard_at >= began else silent + 1
        raise stream.broken(f"the guest said nothing for {_SILENT_BEATS * _BEAT_SECONDS} s")


@functools.cache
def _checker(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
