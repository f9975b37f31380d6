"""Checking a shot against its approved one."""

import asyncio
import contextlib
import json
import sys
import tempfile
from pathlib import Path

from evalfarm.core.capture_options import Tolerances
from evalfarm.core.errors import CaptureVoid
from evalfarm.core.records.capture import BaselineRecord
from evalfarm.core.shots.job import ShotJob
from evalfarm.core.store import NotStored, Store
from evalfarm_capture.uploads import Uploads


async def check_baseline(job: ShotJob, png: bytes, store: Store, uploads: Uploads) -> BaselineRecord:
    assert job.baseline
    try:
        approved = await store.get(job.baseline)
    except NotStored:
        return BaselineRecord(status="new")
    record, diff = await compare(approved, png, job.tolerances)
    if record.status == "passed":
        return record
    paths = {
        "baseline_path": await uploads.add_file(f"baselines/{job.stem}/approved.png", approved),
        "diff_path": await uploads.add_file(f"baselines/{job.stem}/diff.png", diff),
    }
    return record.model_copy(update=paths)


async def compare(approved: bytes, png: bytes, tolerances: Tolerances) -> tuple[BaselineRecord, bytes]:
    """The verdict, and for a change its picture."""
    if approved == png:
        return BaselineRecord(status="passed"), b""
    with tempfile.TemporaryDirectory(prefix="evalfarm-") as folder:
        await asyncio.to_thread(Path(folder, "approved.png").write_bytes, approved)
        await asyncio.to_thread(Path(folder, "shot.png").write_bytes, png)
        changed = BaselineRecord(status="changed", **json.loads(await _measure(folder, tolerances)))
        if (
            changed.changed_pixels <= tolerances.pixel_tolerance
            or changed.changed_percent <= tolerances.percent_tolerance
        ):
            return changed.model_copy(update={"status": "passed", "regions": None}), b""
        return changed, await asyncio.to_thread(Path(folder, "diff.png").read_bytes)


async def _measure(folder: str, tolerances: Tolerances) -> bytes:
    options = json.dumps([tolerances.color_tolerance, tolerances.ignore_antialiasing])
    program = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "evalfarm_capture.difference", folder, options),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        figures, complaint = await program.communicate()
    finally:
        with contextlib.suppress(ProcessLookupError):
            program.kill()
        await program.wait()
    if program.returncode:
        reason = complaint.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"
        raise CaptureVoid(f"the comparison with the approved shot failed: {reason}")
    return figures
