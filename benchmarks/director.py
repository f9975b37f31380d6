"""The benchmark's end of the socket that the attempts of held_eval.py take orders on."""

import contextlib
import json
import socket
from collections.abc import Iterator
from typing import Any, TextIO

from tests.farm import Project

_PATIENCE_SECONDS = 300


class Director:
    def __init__(self, lines: list[TextIO]) -> None:
        self._lines = lines
        #: The run's record, once the attempts have been let go.
        self.record: dict[str, Any] = {}

    def capture(self, port: int, count: int, at_once: int) -> float:
        """Has the attempt take `count` shots in a row, `at_once` times over, and gives the seconds."""
        (line,) = self._lines
        print(json.dumps([port, count, at_once]), file=line, flush=True)
        return float(line.readline())


@contextlib.contextmanager
def directing(project: Project, name: str, attempts: int = 1) -> Iterator[Director]:
    """Starts a run of an eval, and waits until all its attempts are waiting for orders."""
    address = project.root.with_name(f"{name}.sock")
    project.write({"evals/director.txt": str(address)})
    arguments = ("run", "evals/held_eval.py", "-k", name, "--runs", attempts, "--json")
    with (
        socket.create_server(str(address), family=socket.AF_UNIX, backlog=attempts) as listener,
        project.start(*arguments) as run,
    ):
        listener.settimeout(1)
        with contextlib.ExitStack() as lines:
            connected: list[TextIO] = []
            while len(connected) < attempts and run.poll() is None:
                with contextlib.suppress(TimeoutError), listener.accept()[0] as connection:
                    connection.settimeout(_PATIENCE_SECONDS)
                    connected.append(lines.enter_context(connection.makefile("rw")))
            if len(connected) == attempts:
                yield (director := Director(connected))
        record, output = run.communicate()
    address.unlink()
    if run.returncode:
        raise RuntimeError(f"the run of {name} exited with {run.returncode}:\n{output[-4000:]}")
    director.record = json.loads(record)
