"""Cases, repeated runs, hidden tests and scores, with no browser. The agent is a script, not a model."""

from evalfarm import Environment, agents, evaluate, expect, group

BUGGY = """\
def slugify(title):
    return title.lower().replace(" ", "-")
"""

FIXED = """\
import re
import unicodedata

def slugify(title):
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", plain.lower()))
"""

library = Environment("library", files={"slugs.py": BUGGY})
script = agents.Command('printf %s "$FIXED" > slugs.py', name="script", env={"FIXED": FIXED}, cost=0)

TITLES = {
    "accents": ("Crème brûlée", "creme-brulee"),
    "punctuation": ("Hello, world!", "hello-world"),
}

with group("slugs", environment=library, agent=script, tags=["python"]):

    @evaluate("fixes a reported bug", cases=TITLES, runs=2)
    async def fixes_a_reported_bug(c):
        title, slug = c.case
        turn = await c.send(f"slugify({title!r}) should give {slug!r}. Fix slugs.py.")
        result = await c.exec("python3 -c 'from slugs import slugify; print(slugify(input()))'", stdin=title)
        expect(result.stdout.strip(), "gives the slug").to_equal(slug)
        c.score("diff lines", turn.diff.count("\n"))

    @evaluate("passes hidden tests")
    async def passes_hidden_tests(c):
        await c.send("Make slugify safe for any title.")
        # The tests arrive after the turn, so the agent cannot read or change them.
        await c.upload("evals/hidden/check_slugs.py", "check_slugs.py")
        expect(await c.exec("python3 check_slugs.py"), "hidden tests").to_succeed()
