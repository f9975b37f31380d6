import contextlib
import os

from evalfarm.core.text import clean
from tests.cli.samples import gated

SHOW_CURSOR, HIDE_CURSOR = "\x1b[?25h", "\x1b[?25l"


def test_a_terminal_gets_a_live_bar_a_table_that_fits_and_its_cursor_back(remote_project, tmp_path):
    screen, terminal = os.openpty()
    env = {"TERM": "xterm", "COLUMNS": 32, "LINES": 24}
    with remote_project.write(gated(tmp_path / "gate")).start("run", env=env, stdout=terminal) as process:
        os.close(terminal)
        seen = b""
        with contextlib.suppress(OSError):  # how a terminal says that its other end has closed
            while True:
                seen += os.read(screen, 65536)
                if b"1/2" in seen and b"waiting" in seen:
                    (tmp_path / "gate").touch()
        os.close(screen)
    output = seen.decode()
    assert process.returncode == 0
    assert "━" * 12 + "─" * 12 + "  1/2" in clean(output)
    assert "\nslow\n  1/1     100%" in clean(output)
    assert output.rindex(SHOW_CURSOR) > output.rindex(HIDE_CURSOR)
