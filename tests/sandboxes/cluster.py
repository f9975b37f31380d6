"""The development cluster, as its operator sees it."""

import hashlib
import io
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.farm import REPOSITORY


def kubectl(*arguments, stdin=None):
    return subprocess.run(
        ["kubectl", *arguments], input=stdin, text=True, stdout=subprocess.PIPE, check=True
    ).stdout


def pods(namespace, farm_id):
    listing = kubectl("get", "pods", "-n", namespace, "-l", f"evalfarm/farm={farm_id}", "-o", "json")
    return json.loads(listing)["items"]


def load_image(name, files, **config):
    """Loads an image of busybox and some text files. `config` is as in an image's configuration."""
    applets = set(subprocess.check_output(["busybox", "--list"], text=True).split()) - {"busybox"}
    layer = _archive(
        {
            "bin/busybox": Path("/bin/busybox").read_bytes(),
            **{path: text.encode() for path, text in files.items()},
        },
        links={f"bin/{applet}": "busybox" for applet in sorted(applets)},
    )
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    layers = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}
    documents = {
        "config.json": {"architecture": architecture, "os": "linux", "config": config, "rootfs": layers},
        "manifest.json": [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}],
    }
    with tempfile.NamedTemporaryFile() as file:
        file.write(
            _archive({"layer.tar": layer, **{k: json.dumps(v).encode() for k, v in documents.items()}})
        )
        file.flush()
        subprocess.run([REPOSITORY / "scripts/dev-cluster", "load", file.name], check=True)
    return name


def _archive(files, links=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, data in files.items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(data), 0o755
            tar.addfile(entry, io.BytesIO(data))
        for path, target in (links or {}).items():
            entry = tarfile.TarInfo(path)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            tar.addfile(entry)
    return buffer.getvalue()
