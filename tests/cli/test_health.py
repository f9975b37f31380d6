import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from evalfarm.core.api import PROTOCOL
from evalfarm.errors import UsageError
from evalfarm_cli.client.address import remote
from evalfarm_cli.client.calls import connect
from evalfarm_cli.errors import FarmUnusable
from tests.cli.samples import TRIVIAL, evals
from tests.farm import Farm, free_port


async def refusal(url, token=None, changes=True):
    with pytest.raises(FarmUnusable) as refused:
        async with connect(remote(url, token), "p", changes=changes):
            pass
    return str(refused.value)


async def refusal_by(response):
    async def answer(request):
        return response

    app = web.Application()
    app.router.add_get("/api/health", answer)
    async with TestServer(app) as server:
        return await refusal(f"http://127.0.0.1:{server.port}")


def test_with_nothing_listening_a_run_exits_3_and_says_how_to_start_a_farm(project):
    url = f"http://127.0.0.1:{free_port()}"
    result = project.write(evals(TRIVIAL)).command("run", "--server", url, "--json")
    assert (result.code, result.stdout) == (3, "")
    assert f"nothing is listening at {url}" in result.stderr
    assert "evalfarm serve" in result.stderr


async def test_a_rejected_or_missing_token_names_the_variable(farm):
    assert "rejected the token. Set EVALFARM_TOKEN" in await refusal(farm.url, "wrong")
    assert "needs a token. Set EVALFARM_TOKEN" in await refusal(farm.url)


async def test_different_protocols_are_both_named_with_the_side_to_upgrade():
    message = await refusal_by(web.json_response({"protocol": PROTOCOL + 1, "version": "9.0"}))
    assert (
        f"speaks protocol {PROTOCOL + 1} (evalfarm 9.0) and this client speaks protocol {PROTOCOL}" in message
    )
    assert message.endswith("Upgrade evalfarm on this machine")


async def test_a_read_only_farm_refuses_a_run_and_still_lists_runs(tmp_path):
    with Farm(tmp_path, ["scheduler"], {"EVALFARM_READ_ONLY": 1}) as farm:
        token = farm.client_env["EVALFARM_TOKEN"]
        assert "is read-only. Use another farm, or restart" in await refusal(farm.url, token)
        async with connect(remote(farm.url, token), "p", changes=False) as client:
            assert (await client.runs(None, 5)).total == 0


@pytest.mark.parametrize("options", [{"status": 404}, {"text": "<html>"}])
async def test_another_kind_of_server_is_told_from_a_farm(options):
    assert "does not look like an evalfarm farm" in await refusal_by(web.Response(**options))


@pytest.mark.parametrize(
    "server", ["farm:8750", "ftp://farm", "http://", "http://farm:port", "http://u:secret@farm"]
)
def test_a_malformed_address_is_a_usage_error_that_does_not_repeat_it(server):
    with pytest.raises(UsageError, match="such as http://") as refused:
        remote(server, None)
    assert "secret" not in str(refused.value)
