"""What a local sandbox sees of this machine: its programs, read-only, and nothing of its user's."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

#: It holds toolchains, but also other people's apps with their keys.
_OPT = Path("/opt")
_SYSTEM = [
    Path(name)
    for name in ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", _OPT, "/nix/store")
]
#: Version managers, by their folder below the home, and the variable that tells each where it is.
_TOOLCHAINS = {
    ".pyenv": "PYENV_ROOT", ".nvm": "NVM_DIR", ".rbenv": "RBENV_ROOT", ".nodenv": "NODENV_ROOT",
    ".goenv": "GOENV_ROOT", ".volta": "VOLTA_HOME", ".asdf": "ASDF_DATA_DIR", ".sdkman": "SDKMAN_DIR",
    ".local/share/mise": "MISE_DATA_DIR", ".local/share/fnm": "FNM_DIR", ".local/share/pnpm": "",
    ".linuxbrew": "",
}  # fmt: skip
#: Certificate authorities, without which nothing can be installed from behind a company's proxy.
_AUTHORITIES = (
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "NPM_CONFIG_CAFILE",
)  # fmt: skip

#: An option of bubblewrap's with its values, of which the last is the path that it is about.
Mount = tuple[str, ...]


@dataclass(frozen=True)
class View:
    mounts: list[Mount]
    variables: dict[str, str]

    @property
    def arguments(self) -> list[str]:
        """For the paths that exist now: a worker can outlive a toolchain."""
        return [word for mount in self.mounts if os.access(mount[-1], os.F_OK) for word in mount]


def survey(environ: Mapping[str, str], private: Iterable[Path]) -> View:
    """The `private` folders, such as the project's, stay hidden even where they lie among programs."""
    home = Path(environ.get("HOME") or Path.home())
    # A command that is typed in /usr does not make that a project.
    hidden = {
        p for p in private if not any(each.is_relative_to(p) for each in (home, Path("/usr/local/bin")))
    }
    hidden -= set(_SYSTEM)
    folders = map(Path, dict.fromkeys(environ.get("PATH", os.defpath).split(os.pathsep)))
    path = [folder for folder in folders if _holds_programs(folder, home, hidden)]

    variables = {name: environ[name] for name in _AUTHORITIES if environ.get(name, "").startswith("/")}
    shown = [Path(value) for value in variables.values()]
    for folder in path:
        toolchain, settings = _toolchain(folder, home)
        shown += toolchain
        variables |= settings
    shown += _interpreter(home)

    covered = [each for each in sorted({home, *hidden, *_not_on_path(_OPT, path)}) if _within(each, _SYSTEM)]
    mounts = [*map(_mirror, _SYSTEM), *map(_cover, [*_closed_to_others(Path("/etc")), *covered])]
    bound: list[Path] = []
    for each in sorted({*shown, *(each.resolve() for each in shown)}):
        if not _within(each, bound) and (_within(each, covered) or not _within(each, _SYSTEM)):
            bound.append(each)
            mounts.append(("--ro-bind", str(each), str(each)))
    mounts += [_cover(each) for each in sorted(hidden) if _within(each, bound)]
    # pyenv's hook fails every `pip install` when it cannot rewrite its shims afterwards.
    mounts += [("--tmpfs", str(folder.parent / "pyenv.d/exec")) for folder in path if folder.name == "shims"]
    return View(mounts, {**variables, "PATH": os.pathsep.join(map(str, path))})


def _holds_programs(folder: Path, home: Path, hidden: set[Path]) -> bool:
    if not folder.is_absolute() or not os.access(folder, os.X_OK) or home.is_relative_to(folder):
        return False
    # A virtual environment is a project's, or evalfarm's own.
    return not _within(folder, hidden) and not (folder.parent / "pyvenv.cfg").exists()


def _toolchain(folder: Path, home: Path) -> tuple[list[Path], dict[str, str]]:
    """What the programs in a folder of PATH need in order to run."""
    for name, variable in _TOOLCHAINS.items():
        if folder.is_relative_to(root := home / name):
            return [root], {variable: str(root)} if variable else {}
    if folder == home / ".cargo/bin":  # The rest of that folder holds credentials.
        return [folder, home / ".rustup"], {"RUSTUP_HOME": str(home / ".rustup")}
    prefix = folder.resolve().parent
    if (prefix / "conda-meta").is_dir() or prefix.name == ".linuxbrew":
        return [folder, prefix], {}
    if home.is_relative_to(prefix) or prefix == home / ".local":
        return [folder], {}
    return [folder, *(prefix / name for name in ("lib", "lib64", "libexec", "include"))], {}


def _not_on_path(folder: Path, path: list[Path]) -> Iterator[Path]:
    """What a folder holds, but for the parts that a folder of PATH, or a link in one, leads into."""
    if folder.is_symlink() or not (entries := [each for each in folder.glob("*") if not each.is_symlink()]):
        return
    listed = (
        each for each in {each.resolve() for each in path} if each.is_dir() and os.access(each, os.R_OK)
    )
    links = (entry for each in listed for entry in os.scandir(each) if entry.is_symlink())
    targets = (Path(os.path.realpath(each)) for each in (*path, *links))
    reached = [target for target in targets if target.is_relative_to(folder)]
    yield from (entry for entry in entries if not any(each.is_relative_to(entry) for each in reached))


def interpreter() -> Path:
    """The Python that runs the guest: this one, outside its virtual environment."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def _interpreter(home: Path) -> list[Path]:
    prefix = interpreter().parent.parent
    if home.is_relative_to(prefix) or prefix == home / ".local":
        return [interpreter(), prefix / sys.platlibdir]
    return [prefix]


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _mirror(folder: Path) -> Mount:
    if folder.is_symlink():
        return "--symlink", str(folder.readlink()), str(folder)
    return "--ro-bind", str(folder), str(folder)


def _cover(path: Path) -> Mount:
    return ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", os.devnull, str(path))


def _closed_to_others(folder: Path) -> Iterator[Path]:
    """What this user can read and others cannot. A sandbox that root starts could read it too."""
    for entry in os.scandir(folder):
        if entry.is_symlink() or not os.access(entry, os.R_OK):
            continue
        if not entry.stat().st_mode & stat.S_IROTH:
            yield Path(entry)
        elif entry.is_dir() and os.access(entry, os.X_OK):
            yield from _closed_to_others(Path(entry))
