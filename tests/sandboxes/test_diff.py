"""The workspace's diff. Git itself is the judge of its form and of what is ignored."""

import random
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfarm_worker.workspace.diff import MAX_DIFF_CHARACTERS
from evalfarm_worker.workspace.hunks import hunks
from tests.farm import Project, needs

in_module_loop = pytest.mark.asyncio(loop_scope="module")


def changed(diff):
    return re.findall(r"^diff --git a/(\S+)", diff, re.M)


@in_module_loop
async def test_git_can_apply_the_diff_to_what_setup_left(local, tmp_path):
    numbers = "".join(f"{n}\n" for n in range(100))
    files = {
        "app/edited": numbers,
        "app/gone": "x\n",
        "app/same": "same\n",
        "app/script": "true\n",
        "app/a b": "1\r\n",
    }
    root = Project(tmp_path / "project", files).root
    setup = "echo by setup > made; echo more >> edited; ln -s same link; echo kept > kept"
    agent = r"""sed -i s/^50$/fifty/ edited; rm gone; chmod +x script; touch same empty; echo by agent >> made
        ln -sfn edited link; mkdir new; printf 'no end' > new/é; printf '2\r\n' >> 'a b'; echo 2 > given
        echo x > "$(printf 'odd\n+++ "name\377')" """
    async with local.start(root=root, workspace="app", files={"./given": b"1\n"}, setup=[setup]) as rig:
        assert await rig.workspace.diff() == ""
        await rig.output(agent)
        diff = await rig.workspace.diff()
    assert "@@ -48,7 +48,7 @@\n 47\n 48\n 49\n-50\n+fifty\n 51\n" in diff
    assert not {"same", "kept"} & set(changed(diff)) and "+more" not in diff

    patched, expected = root / "app", tmp_path / "expected"
    (patched / "given").write_text("1\n")
    subprocess.run(["sh", "-c", setup], cwd=patched, check=True)
    shutil.copytree(patched, expected, symlinks=True)
    subprocess.run(["sh", "-c", agent], cwd=expected, check=True)
    subprocess.run([needs("git"), "apply"], input=diff.encode(), cwd=patched, check=True)
    assert subprocess.run(["git", "diff", "--no-index", patched, expected]).returncode == 0


@in_module_loop
async def test_ignored_files_dependencies_and_binaries_are_left_out(local, tmp_path):
    files = {
        ".gitignore": "*.log\n/apps/web/out\n",
        "apps/web/.gitignore": "dist/\n",
        "apps/web/logo.png": b"\0a",
    }
    root = Project(tmp_path / "project", {**files, "apps/web/old.txt": "old\n"}).root
    async with local.start(root=root, workspace="apps/web") as rig:
        await rig.output(r"""mkdir -p dist out node_modules/x .git env target src/out
            for f in dist/a out/a node_modules/x/a .git/a env/pyvenv.cfg env/a target/CACHEDIR.TAG src/a.log \
                src/out/shown package-lock.json; do echo text > $f; done
            printf '\0b' > logo.png; printf '\0' > new.bin; mkfifo pipe; seq 200000 > large
            echo old.txt >> .gitignore; echo new > old.txt""")
        diff = await rig.workspace.diff()
    assert changed(diff) == [".gitignore", "large", "old.txt", "package-lock.json", "src/out/shown"]
    assert diff.count("[not shown") == 2 and len(diff) < 1000


@in_module_loop
@pytest.mark.parametrize(
    ("file", "text"), [("repos/.gitignore", "*\n!.gitignore"), (".gitignore", "repos/**")]
)
async def test_a_workspace_that_the_project_ignores_still_has_a_diff(local, tmp_path, file, text):
    files = {file: text, "repos/app/old": "1\n", "repos/app/.gitignore": "*.log"}
    async with local.start(root=Project(tmp_path / "project", files).root, workspace="repos/app") as rig:
        await rig.output("echo 2 | tee old new a.log")
        assert changed(await rig.workspace.diff()) == ["new", "old"]


@in_module_loop
async def test_an_edit_of_the_same_size_right_after_setup_is_seen(local):
    async with local.start(files={"sent": b"a"}, setup=["printf a > made"]) as rig:
        await rig.output("printf b > sent; printf b > made")
        assert changed(await rig.workspace.diff()) == ["made", "sent"]


@in_module_loop
async def test_a_diff_of_very_many_changes_is_bounded_and_counts_the_rest(local):
    async with local.start() as rig:
        await rig.output("seq 70000 > a; seq 400000 | split -l 50 -a 4")
        diff = await rig.workspace.diff()
    assert len(diff) <= MAX_DIFF_CHARACTERS and "the rest of this file's changes are not shown" in diff
    assert diff.endswith(f"[{8001 - len(changed(diff)):,} more changed files are not shown]\n")


@in_module_loop
async def test_generated_files_do_not_crowd_an_edit_out_of_the_diff(local):
    async with local.start(files={"src/app.js": b"old\n"}) as rig:
        await rig.output("echo edit >> src/app.js; mkdir coverage; seq 400000 | split -l 9000 - coverage/")
        diff = await rig.workspace.diff()
    assert " old\n+edit\n" in diff and diff.endswith("more changed files are not shown]\n")


@in_module_loop
async def test_one_change_among_20000_files_that_were_all_touched_is_found(local):
    files = {f"src/{n // 100}/{n}.js": b"%d\n" % n for n in range(20_000)}
    async with local.start(files=files) as rig:
        await rig.output("find . -type f -exec touch {} +; echo edit >> src/199/19999.js")
        assert changed(await rig.workspace.diff()) == ["src/199/19999.js"]


@in_module_loop
async def test_ignore_files_mean_what_they_mean_to_git(local):
    needs("git")
    chance = random.Random(7)
    names = ["a", "b", "ab", "a.c", "#a", "a b"]
    parts = [*names[:4], "*", "**", "a*", "*.c", "?", "[ab]", "[!a]*", "[a-c].c", r"\#a", r"a\ b", "a**", "["]

    def pattern():
        glob = "/".join(chance.choices(parts, k=chance.choice([1, 1, 2, 3])))
        return chance.choice(["", "", "/", "!", "!/", "#"]) + glob + chance.choice(["", "", "/", " "])

    files = {}
    for case in range(150):
        for folder in ("", "a/"):
            files[f"{case}/{folder}.gitignore"] = "\n".join(pattern() for _ in range(3)).encode()
        for folder in ("a", "a/b", "b", "b/a/ab"):
            files |= {f"{case}/{folder}/{name}": b"" for name in chance.sample(names[2:], 2) if name != "ab"}
    async with local.start() as rig:
        for path, data in files.items():
            await rig.call("write_file", path=path, data=data)
        ours = re.findall(r"^diff --git a/(.*) b/\1$", await rig.workspace.diff(), re.M)
        gits = (await rig.output("git init -q; git ls-files -z --others --exclude-standard")).split("\0")[:-1]
    assert set(ours) == set(gits) and 0.2 * len(files) < len(ours) < 0.9 * len(files)


def apply(old, lines):
    source, result, taken = old.splitlines(keepends=True), [], 0
    for line in lines:
        text = line[1:].removesuffix("\n\\ No newline at end of file\n")
        if header := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(header[1]) - (not header[2])
            result, taken = result + source[taken:start], start
            continue
        if line[0] != "+":
            assert source[taken] == text
            taken += 1
        if line[0] != "-":
            result.append(text)
    return "".join(result + source[taken:])


texts = st.lists(st.sampled_from("abcdefghijkl"), max_size=40).map("\n".join)


@given(texts, texts)
def test_the_hunks_turn_any_text_into_any_other(old, new):
    assert apply(old, hunks(old, new)) == new


def test_scattered_edits_in_a_large_file_of_like_lines_stay_small():
    old = [line for n in range(20_000) for line in (f"item {n}\n", "}\n")]
    new = [line if n % 1000 != 1 else "]\n" for n, line in enumerate(old)]
    lines = list(hunks("".join(old), "".join(new)))
    assert apply("".join(old), lines) == "".join(new)
    assert sum(line[0] in "+-" for line in lines) == 80
