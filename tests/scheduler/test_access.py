import hashlib
import json
import socket

import pytest

from evalfarm.core.settings import Settings
from tests.farm import TOKEN, Farm, Project, free_port

READ_TOKEN = "look-only"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Farm(tmp_path_factory.mktemp("guarded"), ["scheduler"], {"EVALFARM_READ_TOKEN": READ_TOKEN}) as farm:
        yield farm


@pytest.fixture(scope="module")
def tokenless(tmp_path_factory):
    with Farm(tmp_path_factory.mktemp("tokenless"), ["scheduler"], {"EVALFARM_TOKEN": ""}) as farm:
        yield farm


def routes(farm):
    paths = farm.get("/api/openapi.json")["paths"]
    found = [
        (method.upper(), path.replace("{", "").replace("}", "")) for path in paths for method in paths[path]
    ]
    assert len(found) > 10
    return found


@pytest.mark.parametrize("token", [None, "wrong", TOKEN[:-1], TOKEN + "x", "tökén"])
def test_every_route_demands_the_token(guarded, token):
    for method, path in [*routes(guarded), ("GET", "/api/openapi.json")]:
        assert guarded.request(method, path, token=token)[0] == 401, (method, path)


def test_the_read_token_looks_and_changes_nothing(guarded):
    for method, path in routes(guarded):
        refused = guarded.request(method, path, token=READ_TOKEN)[0] in (401, 403)
        assert refused == (method not in ("GET", "HEAD")), (method, path)
    assert json.loads(guarded.request("GET", "/api/health", token=READ_TOKEN)[1])["can_write"] is False


def test_a_read_only_farm_without_a_studio_still_serves(tmp_path):
    with Farm(tmp_path, ["scheduler"], {"EVALFARM_READ_ONLY": "1", "EVALFARM_UI": "0"}) as farm:
        assert farm.get("/api/health")["read_only"] is True
        assert farm.get("/api/runs")["runs"] == []
        assert farm.request("GET", "/")[0] == 404
        for method, path in routes(farm):
            assert (farm.request(method, path)[0] == 403) == (method not in ("GET", "HEAD")), (method, path)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "empty"},
        {"Host": "rebound.example:8750", "Sec-Fetch-Site": "same-origin"},
    ],
)
def test_without_a_token_a_web_page_can_neither_start_nor_read_a_run(tokenless, headers):
    assert tokenless.request("GET", "/api/runs", token=None)[0] == 200
    assert tokenless.request("GET", "/api/runs", token=None, headers=headers)[0] == 403
    assert tokenless.request("POST", "/api/runs", {}, token=None, headers=headers)[0] == 403


def test_a_form_on_another_site_changes_nothing(tokenless):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert tokenless.request("POST", "/api/runs/latest/cancel", token=None, headers=headers)[0] == 403


def test_a_blank_read_token_lets_nobody_in(tmp_path):
    with Farm(tmp_path, ["scheduler"], {"EVALFARM_READ_TOKEN": "\n", "EVALFARM_TOKEN": f"{TOKEN}\n"}) as farm:
        assert [farm.request("GET", "/api/runs", token=token)[0] for token in (None, TOKEN)] == [401, 200]


@pytest.mark.parametrize("blank", ["", " ", "\n"])
def test_a_blank_token_is_no_token(blank):
    assert Settings.read({"EVALFARM_TOKEN": blank}).token is None


def test_off_loopback_a_farm_will_not_start_without_a_token(tmp_path):
    result = Project(tmp_path).command("scheduler", "--host", "0.0.0.0", "--port", free_port())
    assert result.code == 2
    assert "EVALFARM_TOKEN" in result.stderr


@pytest.mark.parametrize(
    ("request_line", "limit"), [("POST /api/runs", b"64 MiB"), (f"PUT /api/bundles/{'0' * 64}", b"512 MiB")]
)
def test_an_oversized_request_is_refused_before_it_is_sent(guarded, request_line, limit):
    head = f"{request_line} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\nConnection: close\r\n"
    with socket.create_connection(("127.0.0.1", guarded.port)) as connection:
        connection.sendall(f"{head}Content-Length: {10**10}\r\n\r\n".encode())
        answer = connection.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 413")
    assert limit in answer


def test_a_run_of_too_many_attempts_is_refused(guarded):
    spec = {"name": "e", "file": "e.py", "options": {"runs": 10**9}, "environments": [{"name": "x"}]}
    plan = {"project": "p", "bundle": "0" * 64, "evals": [spec]}
    status, body = guarded.request("POST", "/api/runs", {"id": "0" * 12, "plan": plan})
    assert status == 422
    assert b"a run can have 100,000" in body


@pytest.mark.parametrize("sha256", ["0" * 64, hashlib.sha256(b"not an archive").hexdigest()])
def test_a_bundle_that_is_not_what_it_claims_is_not_stored(guarded, sha256):
    assert guarded.request("PUT", f"/api/bundles/{sha256}", b"not an archive")[0] == 422
    assert guarded.request("HEAD", f"/api/bundles/{sha256}")[0] == 404


@pytest.mark.parametrize("path", ["plan.json", "attempts/../plan.json", "attempts/%2e%2e/plan.json"])
def test_the_files_route_serves_only_attempts_files(guarded, path):
    folder = guarded.store / "runs" / ("a" * 12)
    (folder / "attempts").mkdir(parents=True, exist_ok=True)
    (folder / "plan.json").write_text("{}")
    assert guarded.request("GET", f"/api/runs/{'a' * 12}/files/{path}")[0] == 404
