import os

import pytest

from evalfarm.core.store.folder import FolderStore
from evalfarm_scheduler.history import History
from tests.farm import S3_KEYS


@pytest.fixture
def folder(tmp_path):
    return FolderStore(tmp_path / "store")


@pytest.fixture
def history(folder):
    return History(folder)


@pytest.fixture
async def bucket(s3, monkeypatch):
    from evalfarm.core.store.s3 import S3Store

    for name, value in S3_KEYS.items():
        monkeypatch.setenv(name, value)
    store = S3Store(f"s3://history/{os.urandom(4).hex()}", s3.endpoint, patience_seconds=120)
    await store.prepare()
    return store


@pytest.fixture(params=["folder", pytest.param("bucket", marks=pytest.mark.cluster)])
def store(request):
    return request.getfixturevalue(request.param)
