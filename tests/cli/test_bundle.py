import io
import os
import random
import shutil
import subprocess
import tarfile

import pytest

from evalfarm.core import bundle
from evalfarm.errors import UsageError
from evalfarm_cli.project.contents import list_contents
from evalfarm_cli.project.packing import pack
from tests.farm import Project, needs


def packed(root):
    with pack(root, list_contents(root)) as made:
        made.file.seek(0)
        return made.file.read()


def files_of(root, *include):
    return {name for name in list_contents(root, include) if not (root / name).is_dir()} - {"evalfarm.toml"}


def archive(path, *members):
    with tarfile.open(path, "w:gz") as tar:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            tar.addfile(member, io.BytesIO())
    return path


def test_run_bits_links_empty_folders_and_odd_names_survive(project, tmp_path):
    odd = os.fsdecode(b"caf\xe9 ") + "é" * 100
    project.write({"bin/run": "#!/bin/sh", odd: "text"})
    (project.root / "bin/run").chmod(0o700)
    (project.root / "empty/inner").mkdir(parents=True)
    for name, target in {"near": "bin/run", "far": "/usr/bin", "broken": "nowhere"}.items():
        (project.root / name).symlink_to(target)
    os.mkfifo(project.root / "pipe")
    (tmp_path / "bundle").write_bytes(packed(project.root))
    bundle.unpack(tmp_path / "bundle", copy := tmp_path / "copy")
    assert [(copy / name).stat().st_mode & 0o777 for name in ("bin/run", odd)] == [0o755, 0o644]
    assert (copy / odd).read_text() == "text"
    assert (copy / "empty/inner").is_dir()
    assert [str((copy / name).readlink()) for name in ("near", "far", "broken")] == [
        "bin/run",
        "/usr/bin",
        "nowhere",
    ]
    assert not (copy / "pipe").exists()


def test_the_same_files_give_the_same_bytes(tmp_path):
    files = {"a": "1", "b/c": "2", "b/d": "3"}
    one, two = Project(tmp_path / "one", files), Project(tmp_path / "two", dict(reversed(files.items())))
    os.utime(two.root / "a", (5, 5))
    (two.root / "a").chmod(0o600)
    assert packed(one.root) == packed(two.root)
    assert packed(one.root) != packed(two.write({"a": "2"}).root)


def test_env_files_git_history_and_virtual_environments_never_go_even_if_included(project):
    never = [".env", "app/.env.local", "prod.env", ".envrc", ".git/config", ".evalfarm/runs/x"]
    never += ["any name/pyvenv.cfg", "any name/lib/x.py", "conda/conda-meta/x", "a/__pycache__/x.pyc"]
    project.write(dict.fromkeys([*never, "env/config.py", "environment.ts"], ""))
    assert files_of(project.root, "**", *never) == {"env/config.py", "environment.ts"}


def test_include_brings_back_ignored_files_even_inside_ignored_folders(project):
    ignored = ["data/big/a.csv", "data/big/b.txt", "data/other", "dist/x/y.js", "model.bin", "deep/model.bin"]
    project.write({".gitignore": "data/\ndist\n*.bin\n.gitignore", **dict.fromkeys(ignored, "")})
    assert files_of(project.root) == set()
    assert files_of(project.root, "data/**/*.csv", "./dist/", "model.bin") == {
        "data/big/a.csv",
        "dist/x/y.js",
        "model.bin",
    }


def test_the_rules_of_the_repository_around_a_project_apply_unless_they_ignore_all_of_it(tmp_path):
    repository = Project(tmp_path, {".git/info/exclude": "*.key", ".gitignore": "/sub/*.log\nscratch/"})
    for folder in ("sub", "scratch"):
        repository.write({f"{folder}/{name}": "" for name in ("a.log", "b.key", "c")})
    assert files_of(tmp_path / "sub") == {"c"}
    assert "c" in files_of(tmp_path / "scratch")


def test_ignore_rules_agree_with_git_with_and_without_a_repository(project):
    rules = [
        "*.log",
        "!*.log",
        "a",
        "!a",
        "a/",
        "!a/",
        "/b",
        "!/b/",
        "a/*",
        "a/**",
        "**/b",
        "a/**/k.log",
        "*",
        "!*/",
    ]
    rules += ["!k.log", "b/a", "[ab]", "?.log  ", "# a", "", "!", "[z-a]", "\\#x", "!a/b/", "**/a/**", "*/"]
    chance = random.Random(7)
    for case in range(150):
        for folder in ("", "a/", "b/", "a/b/", "b/a/"):
            project.write({f"{case}/{folder}{name}": "" for name in ("k.log", "#x", "plain")})
        for folder in ("", "a/"):
            ending = chance.choice(["\n", "\r\n"])
            project.write(
                {f"{case}/{folder}.gitignore": ending.join([*chance.sample(rules, 4), ""]).encode()}
            )
    without = files_of(project.root)
    git = [needs("git"), "-C", project.root, "-c", "core.excludesFile=/dev/null"]
    subprocess.run([*git, "init", "-q"], check=True)
    listed = subprocess.check_output([*git, "ls-files", "-oz", "--exclude-standard"], text=True)
    assert without == set(listed.split("\0")) - {"", "evalfarm.toml"}
    assert files_of(project.root) == without


@pytest.mark.parametrize(
    "members",
    [
        [("../escaped", tarfile.REGTYPE, "")],
        [("a/../../escaped", tarfile.REGTYPE, "")],
        [("{outside}/escaped", tarfile.REGTYPE, "")],
        [("link", tarfile.SYMTYPE, ".."), ("link/escaped", tarfile.REGTYPE, "")],
        [("link", tarfile.SYMTYPE, "../escaped"), ("./link", tarfile.REGTYPE, "")],
        [
            ("link", tarfile.SYMTYPE, ".."),
            ("link", tarfile.DIRTYPE, ""),
            ("link/escaped", tarfile.REGTYPE, ""),
        ],
        [(".", tarfile.SYMTYPE, "..")],
        [("hard", tarfile.LNKTYPE, "../bundle")],
        [("pipe", tarfile.FIFOTYPE, "")],
    ],
)
def test_a_bundle_cannot_write_outside_its_folder(tmp_path, members):
    path = archive(tmp_path / "bundle", *((name.format(outside=tmp_path), *rest) for name, *rest in members))
    with pytest.raises(UsageError, match="the bundle's entry"):
        bundle.check(path)
    with pytest.raises(UsageError, match="the bundle's entry"):
        bundle.unpack(path, tmp_path / "target")
    assert {entry.name for entry in tmp_path.iterdir()} == {"bundle", "target"}


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: b"not gzip", lambda d: d[: len(d) // 2], lambda d: d[:-8] + bytes(8)]
)
def test_a_damaged_bundle_is_refused(project, tmp_path, damage):
    project.write({"noise": random.Random(1).randbytes(50_000)})
    (tmp_path / "bundle").write_bytes(damage(packed(project.root)))
    with pytest.raises(UsageError, match="damaged"):
        bundle.check(tmp_path / "bundle")


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("MAX_BUNDLE_FILES", "more than 2 files"),
        ("MAX_UNPACKED_BYTES", "unpacked"),
        ("MAX_BUNDLE_BYTES", "compressed"),
    ],
)
def test_both_ends_refuse_a_bundle_past_a_limit(project, tmp_path, monkeypatch, limit, message):
    (tmp_path / "bundle").write_bytes(packed(project.write({"a": "text", "b": "text"}).root))
    monkeypatch.setattr(bundle, limit, 2)
    with pytest.raises(UsageError, match=message):
        bundle.check(tmp_path / "bundle")
    with pytest.raises(UsageError, match=f"{message}.*gitignore"):
        packed(project.root)


def test_a_huge_file_is_named_without_being_read(project):
    with (project.root / "disk.img").open("wb") as file:
        file.truncate(2**40)
    try:
        with pytest.raises(UsageError, match=r"disk.img \(1024.0 GiB\)"):
            packed(project.root)
    finally:
        shutil.rmtree(project.root)


@pytest.mark.parametrize("out", ["results", "evals", "."])
def test_what_out_wrote_is_left_out_and_all_else_in_its_folder_is_kept(project, out):
    written = ["run.json", "junit.xml", "summary.md", "report.html", "attempts/e.1-1/try/log.txt"]
    own = {"evals/a_eval.py": "", "data/run.json": "", "data/attempts/one": ""}
    project.write({**own, **{f"{out}/{name}": "" for name in written}})
    assert files_of(project.root) == own.keys()
