"""What the judged page and the comparison share."""

from evalfarm import Environment, agents

site = Environment("unguided", workspace="apps/site")

#: A script, not a model: it writes the same page whatever it is asked. Try agents.ClaudeCode() in its place.
builder = agents.Command("sh build.sh", name="page-writer", cost=0)

TASK = "Write index.html: a sign-in page with email and password fields. Follow DESIGN.md if there is one."
SERVE = "python3 -m http.server $PORT"
