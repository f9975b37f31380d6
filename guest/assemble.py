"""Lays out the guest image's file system: `python3 assemble.py FOLDER`.

Run it with Debian's Python, with python3-msgpack and busybox-static installed. That very interpreter goes
into `FOLDER/guest` with its loader, its libraries and only the modules that the guest uses, so it runs in
any image that has `/bin/sh`. `FOLDER/bin/cp` is for copying it there, followed by the file `copied`.
"""

import importlib.util
import marshal
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
#: OpenSSL would double the size, and hashlib does without it.
LEFT_OUT = ["_hashlib", "_ssl"]
#: What the interpreter and the standard library import only when they come to need it.
LATE_IMPORTS = ["runpy", "traceback", "encodings.ascii", "encodings.idna", "encodings.latin_1"]


def guest_modules() -> dict[str, Path]:
    """The file of each module that a fresh interpreter loads for the guest."""
    script = (
        f"import sys; sys.path[:] = {[str(SOURCE), *sys.path]!r}; "
        f"sys.modules.update(dict.fromkeys({LEFT_OUT!r})); "
        f"import evalfarm_guest.__main__, {', '.join(LATE_IMPORTS)}; "
        "[print(m.__spec__.name, m.__file__) for m in sys.modules.values() if getattr(m, '__file__', None)]"
    )
    listing = subprocess.check_output([sys.executable, "-ISB", "-c", script], text=True)
    return {name: Path(file) for name, file in (line.split(" ", 1) for line in listing.splitlines())}


def bytecode(name: str, source: Path) -> bytes:
    code = compile(source.read_bytes(), name, "exec", dont_inherit=True, optimize=2)
    return importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code)


def main(root: Path) -> None:
    guest, library = root / "guest", root / "guest/lib"
    library.mkdir(parents=True)
    shutil.copy(sys.executable, guest / "python")
    shutil.copy(SOURCE / "start", guest)
    # This file takes the place of every other way to set the module path, the image's variables included.
    (guest / "python._pth").write_text("modules.zip\nlib\n")

    modules = guest_modules()
    extensions = {name: file for name, file in modules.items() if file.suffix == ".so"}
    # An extension cannot be loaded from an archive, so its whole package stays outside.
    unpacked = {name.partition(".")[0] for name in extensions}
    with zipfile.ZipFile(guest / "modules.zip", "w") as archive:
        for name, file in sorted(modules.items()):
            stem = name.replace(".", "/") + ("/__init__" if file.stem == "__init__" else "")
            if name.partition(".")[0] not in unpacked:
                archive.writestr(zipfile.ZipInfo(f"{stem}.pyc"), bytecode(name, file))
                continue
            target = library / f"{stem}{'.so' if name in extensions else '.pyc'}"
            target.parent.mkdir(exist_ok=True)
            target.write_bytes(file.read_bytes() if name in extensions else bytecode(name, file))

    needed = subprocess.check_output(["ldd", sys.executable, *extensions.values()], text=True)
    for shared in map(Path, set(re.findall(r"(/\S+) \(0x", needed))):
        shutil.copy(shared, guest / "loader" if shared.name.startswith("ld-") else library)
    # The C library loads this one when a thread is ended at exit.
    shutil.copy(next(Path("/usr/lib").glob("*/libgcc_s.so.1")), library)

    (root / "copied").touch()
    (root / "bin").mkdir()
    shutil.copy("/bin/busybox", root / "bin/cp")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
