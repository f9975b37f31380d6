if ! command -v npm >/dev/null; then
  echo "the sandbox has no npm; use an image with Node.js 20 or later, or with the agent in it" >&2
  exit 127
fi
npm install --global --prefix "$PREFIX" --ignore-scripts=false --no-audit --no-fund --loglevel=error \
  -- "$PACKAGE@${VERSION:-latest}"
