import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from evalfarm.core.errors import StoreDown
from evalfarm.core.records.run import RunOrder
from evalfarm.core.store import NotStored
from evalfarm.core.store.folder import FolderStore
from evalfarm.core.store.s3 import S3Store
from evalfarm.core.store.store import Unreadable
from tests.farm import S3_KEYS, free_port


@pytest.fixture(params=["folder", "s3"])
async def store(request, tmp_path, monkeypatch):
    if request.param == "folder":
        store = FolderStore(tmp_path / "store")
    else:
        for name, value in S3_KEYS.items():
            monkeypatch.setenv(name, value)
        store = S3Store(f"s3://stores/{os.urandom(4).hex()}", request.getfixturevalue("s3").endpoint, 60)
    await store.prepare()
    return store


async def test_what_is_put_can_be_read_listed_and_deleted(store, tmp_path):
    (tmp_path / "big").write_bytes(big := os.urandom(3_000_000))
    await store.put("runs/a/b c/é+%20.png", b"one")
    await store.put("runs/a/big", tmp_path / "big")
    await store.put("runs/ab/other", b"")

    assert await store.get("runs/a/b c/é+%20.png") == b"one"
    await store.download("runs/a/big", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == big
    listed = [(stored.key, stored.size) for stored in await store.list("runs/a/")]
    assert listed == [("runs/a/b c/é+%20.png", 3), ("runs/a/big", len(big))]

    await store.delete(["runs/a/big", "runs/a/b c/é+%20.png", "runs/a/never-there"])
    assert [stored.key for stored in await store.list("runs/")] == ["runs/ab/other"]
    assert not await store.exists("runs/a/big")
    with pytest.raises(NotStored):
        await store.get("runs/a/big")


async def test_a_rewrite_changes_the_version(store):
    await store.put("runs/x", b"one")
    (before,) = await store.list("runs/")
    await store.put("runs/x", b"two")
    (after,) = await store.list("runs/")
    assert before.version != after.version


@pytest.mark.parametrize(
    ("content", "message"), [(b'{"format": 2}', "has format 2; upgrade evalfarm"), (b'{"form', "is damaged")]
)
async def test_a_document_that_cannot_be_read_says_why(store, content, message):
    await store.put("open/x.json", content)
    with pytest.raises(Unreadable, match=message):
        await store.load("open/x.json", RunOrder)


async def test_what_a_killed_writer_left_is_removed_and_a_write_in_progress_is_not(tmp_path):
    (folder := tmp_path / "partial").mkdir()
    for name in ("abandoned", "in progress"):
        (folder / name).touch()
    os.utime(folder / "abandoned", (0, 0))
    await FolderStore(tmp_path).prepare()
    assert [path.name for path in folder.iterdir()] == ["in progress"]


async def test_a_key_cannot_leave_the_folder(tmp_path):
    (tmp_path / "outside").write_text("private")
    store = FolderStore(tmp_path / "store")
    await store.prepare()
    with pytest.raises(NotStored):
        await store.get("../outside")


async def test_a_bucket_that_stays_away_is_store_down(monkeypatch):
    for name, value in S3_KEYS.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(StoreDown, match="cannot be reached"):
        await S3Store("s3://away", f"http://127.0.0.1:{free_port()}", 0.2).get("x")


@pytest.fixture
def scripted(monkeypatch):
    """A bucket on a server that gives the listed answers in turn, and notes each request's headers."""
    answers, heard = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            heard.append({name.lower() for name in self.headers})
            status, body = answers.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    for name, value in S3_KEYS.items():
        monkeypatch.setenv(name, value)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield S3Store("s3://scripted", f"http://127.0.0.1:{server.server_port}", 30), answers, heard
        server.shutdown()


async def test_a_timeout_that_comes_as_a_400_is_waited_out_and_a_denial_is_not(scripted):
    store, answers, _ = scripted
    answers += [
        (400, "<Error><Code>RequestTimeout</Code></Error>"),
        (403, "<Error><Code>AccessDenied</Code></Error>"),
    ]
    with pytest.raises(StoreDown, match="AccessDenied"):
        await store.delete(["x"])


async def test_a_batch_delete_carries_the_one_checksum_that_every_store_takes(scripted):
    store, answers, heard = scripted
    answers.append((200, "<DeleteResult/>"))
    await store.delete(["x"])
    assert [name for name in heard[0] if "md5" in name or "checksum" in name] == ["content-md5"]
