#!/bin/sh
# A script, not a model. It ignores its prompt and always makes the same edit, so the demo needs no API key.
set -eu

cat > src/login.js <<'PAGE'
export const login = () => `
  <form class="card">
    <h1>Sign in</h1>
    <label>Email <input type="email" name="email" autocomplete="email" required></label>
    <label>Password <input type="password" name="password" autocomplete="current-password" required></label>
    <button>Sign in</button>
  </form>`;
PAGE

sed -i -e '1i import { login } from "./login.js";\n' \
  -e '/^export const pages/,$ s|^];|  { path: "/login", title: "Sign in", render: login },\n];|' src/pages.js

echo "I am a script, not a model. I added src/login.js and a /login route."
