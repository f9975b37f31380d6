"""One warm Playwright browser, with a new context per shot, through a running `kubectl port-forward`."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Iterator, Sequence

from playwright.async_api import Browser, Error, async_playwright

from benchmarks.site import Site
from tests.farm import Daemon, free_port, needs, until


class Playwright:
    def __init__(self, site: Site, runner: asyncio.Runner, browser: Browser, ports: dict[int, int]) -> None:
        self._store = site.bucket
        self._runner = runner
        self._browser = browser
        self._ports = ports
        #: By the pod's port.
        self.last_picture: dict[int, bytes] = {}

    def capture(self, port: int, count: int, at_once: int) -> float:
        """The seconds until the last PNG is stored. Closing its context is not counted."""

        async def in_a_row() -> float:
            return max([await self._shoot(port) for _ in range(count)])

        async def all_rows() -> float:
            began = time.perf_counter()
            return max(await asyncio.gather(*(in_a_row() for _ in range(at_once)))) - began

        return self._runner.run(all_rows())

    async def _shoot(self, port: int) -> float:
        async with await self._browser.new_context(viewport={"width": 1280, "height": 720}) as context:
            page = await context.new_page()
            await page.goto(f"http://localhost:{self._ports[port]}/")
            picture = self.last_picture[port] = await page.screenshot()
            await asyncio.to_thread(self._store, Key=f"peer/{secrets.token_hex(8)}.png", Body=picture)
            return time.perf_counter()


@contextlib.contextmanager
def open_playwright(site: Site, pod: str, pod_ports: Sequence[int]) -> Iterator[Playwright]:
    ports = {port: free_port() for port in pod_ports}
    forward = ["kubectl", "port-forward", "-n", site.namespace, pod, *(f"{b}:{a}" for a, b in ports.items())]
    with Daemon(forward, site.folder() / "kubectl.log") as kubectl, asyncio.Runner() as runner:
        until(lambda: f":{ports[pod_ports[-1]]} ->" in kubectl.output(), "kubectl to forward")
        playwright = runner.run(async_playwright().start())
        try:
            browser = runner.run(playwright.chromium.launch(executable_path=needs("chromium")))
            yield Playwright(site, runner, browser, ports)
        except Error as error:
            error.add_note(f"kubectl said: {kubectl.output()[-1000:]}")
            raise
        finally:
            runner.run(playwright.stop())
