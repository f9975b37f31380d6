#!/bin/sh
# Playwright runs this in place of Chromium.
exec "$LAUNCHER_PYTHON" -I -S "${0%.sh}.py" "$@"
