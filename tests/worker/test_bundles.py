import contextlib
import tempfile

import pytest

from evalfarm.core import layout
from evalfarm.core.errors import WorkerLost
from evalfarm.core.store.folder import FolderStore
from evalfarm_worker.bundles import Bundles
from tests.history.records import a_plan


async def test_a_worker_with_nowhere_to_unpack_a_project_leaves_the_attempt_to_another(tmp_path, monkeypatch):
    store = FolderStore(tmp_path)
    await store.save(layout.plan("run"), a_plan())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    async with contextlib.aclosing(Bundles(store)) as bundles:
        with pytest.raises(WorkerLost, match="cannot unpack the project"):
            await bundles.open("run").__aenter__()
