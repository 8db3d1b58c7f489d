"""`fix` in every state that a repository can be in."""

import os
import subprocess

import pytest

from sandbox import BROKEN, MENDED, Sandbox


def detached(box):
    box.git("switch", "--detach")


def linked_worktree(box):
    box.git("worktree", "add", "../linked")
    return Sandbox(box.folder.parent / "linked")


def subfolder(box):
    return Sandbox(box.folder / "src")


def shallow(box):
    return box.commit({"later.txt": ""}).clone("shallow", "--depth=1")


def sparse_and_partial(box):
    box.git("config", "uploadpack.allowFilter", "true")
    copy = box.clone("sparse", "--filter=blob:none", "--sparse")
    copy.git("sparse-checkout", "set", "--sparse-index", "src")
    return copy


def _made_with(box, option):
    other = Sandbox(box.folder.parent / "other")
    if subprocess.run(["git", "init", option], cwd=other.folder, capture_output=True).returncode:
        pytest.skip(f"this git has no {option}")
    return other.commit({"src/a.py": BROKEN})


def sha256(box):
    return _made_with(box, "--object-format=sha256")


def reftable(box):
    return _made_with(box, "--ref-format=reftable")


def index_v4(box):
    box.git("update-index", "--index-version", "4")


def split_index(box):
    box.git("config", "core.splitIndex", "true")
    box.git("update-index", "--split-index")


def stale_lock(box):
    box.write({".git/index.lock": ""})


def dirty_and_staged(box):
    box.write({"docs/b.txt": "staged"}).git("add", "-A")
    box.write({"docs/b.txt": "dirty", "new.txt": ""})
    os.utime("src/a.py", (1, 1))


def mid_merge(box):
    box.git("switch", "-c", "side")
    box.commit({"docs/b.txt": "theirs"}).git("switch", "main")
    assert "CONFLICT" in box.commit({"docs/b.txt": "ours"}).git("merge", "side", check=False)


def hooks(box):
    for name in ("post-index-change", "reference-transaction", "pre-commit"):
        box.write({f".git/hooks/{name}": "#!/bin/sh\ntouch hook-ran\n"})
        os.chmod(f".git/hooks/{name}", 0o755)


def no_identity(box):
    box.write({"../gitconfig": "[user]\nuseConfigOnly = true\n"})


def other_commit_encoding(box):
    box.git("config", "i18n.commitEncoding", "latin-1")


def autocrlf(box):
    copy = box.clone("windows", "--config", "core.autocrlf=true")
    assert "\r\n" in copy.read("src/a.py")
    return copy


def eol_attribute(box):
    return box.commit({".gitattributes": "*.py eol=crlf\n"}).clone("eol")


def bare_with_worktree(box):
    box.clone("bare.git", "--bare").git("worktree", "add", "../checkout", "main")
    return Sandbox(box.folder.parent / "checkout")


def separate_git_folder(box):
    return box.clone("separate", "--separate-git-dir=../elsewhere.git")


def inside_a_submodule(box):
    outer = Sandbox(box.folder.parent / "outer").commit({})
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", str(box.folder), "sub")
    return Sandbox(outer.folder / "sub")


def mid_rebase(box):
    box.commit({"docs/b.txt": "later"}).git("rebase", "--exec=false", "HEAD~", check=False)
    assert (box.folder / ".git" / "rebase-merge").exists()


def tag_named_like_the_branches(box):
    box.git("tag", "autofix/main")
    box.git("tag", "main")


def branch_that_points_at_another(box):
    box.git("symbolic-ref", "refs/heads/autofix/main", "refs/heads/main")


def not_watched(box):
    box.git("update-index", "--assume-unchanged", "src/a.py")
    box.git("config", "core.fileMode", "false")
    os.chmod("src/a.py", 0o755)


def strict_about_line_ends(box):
    return box.clone("strict", "--config=core.autocrlf=true", "--config=core.safecrlf=true")


def required_filter_on_other_files(box):
    box.commit({".gitattributes": "*.txt filter=large\n"})
    box.git("config", "filter.large.clean", "false")
    box.git("config", "filter.large.required", "true")


@pytest.mark.parametrize(
    "enter",
    [
        *(detached, linked_worktree, subfolder, shallow, sparse_and_partial, sha256, reftable),
        *(index_v4, split_index, stale_lock, dirty_and_staged, mid_merge, hooks, no_identity),
        *(other_commit_encoding, autocrlf, eol_attribute, bare_with_worktree, separate_git_folder),
        *(inside_a_submodule, mid_rebase, tag_named_like_the_branches, not_watched),
        *(branch_that_points_at_another, strict_about_line_ends, required_filter_on_other_files),
    ],
)
def test_the_branch_is_made_and_nothing_else_changes(box, enter):
    here = enter(box.commit({"src/a.py": BROKEN, "docs/b.txt": "b"})) or box
    before, head = (box.snapshot(), here.snapshot()), here.oid("HEAD")
    here.autofix("fix", status=0)
    assert "up to date" in here.autofix("fix", status=0).stdout
    assert (box.snapshot(), here.snapshot()) == before
    (branch,) = (f"heads/{name}" for name in here.branches() if name.startswith("autofix/"))
    assert here.oid("HEAD") == here.oid(f"{branch}~") == head
    assert here.git("diff-tree", "-r", "--name-only", head, branch).split() == ["src/a.py"]
    assert here.git("show", f"{branch}:src/a.py") == MENDED


@pytest.mark.parametrize("is_relative", [True, False])
def test_with_gits_variables_set_as_in_a_hook(box, monkeypatch, is_relative):
    before = box.commit({"a.py": BROKEN, "src/a.py": BROKEN}).snapshot()
    folder = ".git" if is_relative else str(box.folder / ".git")
    monkeypatch.setenv("GIT_DIR", folder)
    monkeypatch.setenv("GIT_INDEX_FILE", f"{folder}/index")
    box.autofix("fix", "src", status=0)
    assert box.git("diff", "--name-only", "main", "autofix/main").split() == ["src/a.py"]
    assert box.snapshot() == before


def test_a_branch_in_the_middle_of_a_rebase_is_not_moved(box):
    box.commit({"a.py": BROKEN}).autofix("fix", status=0)
    box.git("worktree", "add", "../linked", "autofix/main")
    Sandbox(box.folder.parent / "linked").git("rebase", "--exec=false", "HEAD~", check=False)
    assert "being rebased" in box.commit({"b.py": BROKEN}).autofix("fix", status=2).stderr


def test_a_committed_crlf_file_is_not_normalised(box):
    box.commit({"a.py": BROKEN.replace("\n", "\r\n")}).git("config", "core.autocrlf", "true")
    box.autofix("fix", status=0)
    assert box.git("show", "autofix/main:a.py") == MENDED.replace("\n", "\r\n")


def test_files_that_head_does_not_hold_are_named_and_the_rest_is_committed(box):
    inner = Sandbox(box.folder.parent / "inner").commit({"m.py": BROKEN})
    attributes = "filtered.py filter=upper\nident.py ident\n"
    committed = dict.fromkeys(["ok.py", "dirty.py", "staged.py", "filtered.py"], BROKEN)
    box.commit(committed | {".gitattributes": attributes, "ident.py": BROKEN + "# $Id$\n"})
    box.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.folder), "sub")
    os.remove("ident.py")
    box.git("restore", "ident.py")
    box.commit({}).write({"staged.py": BROKEN + "y = 1\n"}).git("add", "staged.py")
    before = box.write({"dirty.py": BROKEN + "y = 1\n", "vendor/new.py": BROKEN}).snapshot()
    output = box.autofix("fix", status=1).stdout
    for line in (
        "dirty.py: has uncommitted changes; commit it and run again, or use --in-place",
        "staged.py: has uncommitted changes",
        "vendor/new.py: not committed yet; commit it and run again, or use --in-place",
        "filtered.py: git stores it through a filter",
        "ident.py: git converts it on checkout",
        "sub/m.py: in the submodule or nested repository sub; run autofix there",
        "1 fixed, 6 left",
    ):
        assert line in output
    assert box.git("diff", "--name-only", "main", "autofix/main").split() == ["ok.py"]
    assert box.snapshot() == before
    assert "git -C sub merge" in box.autofix("fix", "sub", status=0).stdout


def test_outside_git_the_other_ways_are_named(box):
    error = box.write({"a.py": BROKEN}).autofix("fix", status=2).stderr
    assert all(text in error for text in ("not in a git repository", "--in-place", "autofix diff"))


def test_before_the_first_commit(box):
    box.write({"a.py": BROKEN}).git("init")
    assert "no commit to branch from" in box.autofix("fix", status=2).stderr


def test_without_git_only_the_branch_is_refused(box, monkeypatch):
    box.commit({"a.py": BROKEN})
    monkeypatch.setenv("PATH", str(box.folder))
    assert "git is not on PATH" in box.autofix("fix", status=2).stderr
    box.autofix("fix", "--in-place", status=0)


def test_another_users_repository_gets_gits_own_advice(box, monkeypatch):
    box.commit({"a.py": BROKEN})
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in box.autofix("fix", status=2).stderr
