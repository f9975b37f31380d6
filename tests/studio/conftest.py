from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.farm import TOKEN, Farm, needs
from tests.models.stand_in import StandIn
from tests.studio.seed import Seed
from tests.studio.shop import a_shop, mind

READ_TOKEN = "the-read-token"


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """A whole farm, whose models are a stand-in."""
    with StandIn(mind) as models:
        env = {**models.environ, "EVALFARM_READ_TOKEN": READ_TOKEN}
        with Farm(tmp_path_factory.mktemp("studio"), env=env) as farm:
            yield farm


@pytest.fixture(scope="session")
def seeded(studio):
    seed = Seed(studio.store)
    calm = seed.hostile(1)
    return SimpleNamespace(
        seed=seed,
        calm=calm,
        hostile=seed.hostile(2, calm),
        sweep=seed.sweep(3, cases=70),
        dropped=seed.dropped(4),
        nights=seed.nights(100, [8, 10, 2, 9]),
    )


@pytest.fixture(scope="session")
def shop(studio, tmp_path_factory):
    """A real run of `shop/`, whose dashboard has changed since its baseline was approved."""
    project = a_shop(tmp_path_factory.mktemp("shop") / "shop", studio.client_env)
    first = project.run("-k", "dashboard").record["id"]
    assert project.command("approve", first).code == 0
    project.write({"site/BROKEN": ""})
    result = project.run("--runs", 3, env={"GITHUB_STEP_SUMMARY": project.root.with_name("step.md")})
    assert result.record["counts"] == {"pass": 10, "fail": 7, "error": 1, "cancelled": 0}, result.output
    run = result.record["id"]
    return SimpleNamespace(project=project, result=result, first=first, id=run, path=f"/runs/{run}")


# Playwright's loop must be gone before an asynchronous test starts its own.
@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs("chromium"))


@dataclass
class Visitor:
    """Opens pages. The test fails on any console error that it has not taken out of `errors`."""

    browser: object
    url: str
    errors: list
    pages: list

    def __call__(self, path, token=TOKEN, url=None, **context):
        page = self.browser.new_page(base_url=url or self.url, **context)
        page.set_default_timeout(60_000)
        self.pages.append(page)
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda d: d.accept() if d.type == "confirm" else self.errors.append(d.dismiss()))
        if token:
            page.request.get(f"/sign-in?token={token}", max_redirects=0)
        page.goto(path)
        return page


@pytest.fixture
def visit(browser, studio):
    visitor = Visitor(browser, studio.url, [], [])
    yield visitor
    errors = list(visitor.errors)
    for page in visitor.pages:
        page.close()
    assert not errors
