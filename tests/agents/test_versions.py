import pytest

from tests.farm import Project

EVALS = """
from evalfarm import Environment, agents, evaluate

def script(version, folder):
    return f'mkdir -p {folder}; echo "echo tool v{version}" > {folder}/tool; chmod +x {folder}/tool'

class Tool(agents.Agent):
    def command(self, session):
        return 'tool; printf %s "$PREFIX"'

    def version_command(self):
        return "tool"

    def install_command(self):
        return 'sleep ${SLOW:-0}; [ "$VERSION" != 0.0 ] || { echo no such release; exit 1; }; ' + script(
            "${VERSION:-$NEWEST}", "$PREFIX/bin"
        )

slow = Environment("slow", env={"SLOW": "4.5"})
has_it = Environment("has it", setup=[script("1.0", "$HOME/.local/bin")])

@evaluate("in the image", agent=Tool(name="a"), environment=has_it)
@evaluate("asked for", agent=Tool(name="b", version="2.5"), environment=has_it)
@evaluate("newest", agent=Tool(name="c"), environment=Environment("one", env={"NEWEST": "3.0", "SLOW": "1"}))
@evaluate("newer", agent=Tool(name="c"), environment=Environment("two", env={"NEWEST": "3.1", "SLOW": "1"}))
@evaluate("broken", agent=Tool(name="d", version="0.0"))
@evaluate("slow", agent=Tool(name="e", version="1.0"), environment=slow, timeout=4)
async def body(c):
    c.log((await c.send("")).text)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, keyed_farm):
    return Project(
        tmp_path_factory.mktemp("versions"), {"evals/a_eval.py": EVALS}, keyed_farm.client_env
    ).run()


def version(run, name):
    """The version in the record, which must also be the one that ran, without the installer's variables."""
    attempt = run.attempt(name)
    assert attempt["outcome"] == "pass", attempt["reason"]
    assert run.file(attempt, "log.txt").read_text() == f"tool v{attempt['agent_version']}\n"
    return attempt["agent_version"]


def test_the_sandboxs_own_program_is_used(run):
    assert version(run, "in the image") == "1.0"
    assert "installing a" not in run.output


def test_the_version_asked_for_replaces_the_sandboxs(run):
    assert version(run, "asked for") == "2.5"


def test_one_run_uses_one_version_though_a_release_comes_in_its_middle(run):
    assert version(run, "newest") == version(run, "newer")


def test_installing_does_not_count_against_the_timeout(run):
    assert version(run, "slow") == "1.0"


def test_a_failed_installation_is_an_error_with_its_output(run):
    attempt = run.attempt("broken")
    assert (attempt["outcome"], attempt["cause"]) == ("error", "setup_failed")
    assert attempt["reason"] == "installing d 0.0 failed: exit code 1\nno such release"
