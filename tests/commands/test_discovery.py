"""Which files a run reads, passes over, and names as skipped."""

import json

import pytest

from sandbox import BROKEN, MENDED, Sandbox


def found(box, *paths):
    report = json.loads(box.autofix("check", "--format", "json", *paths).stdout)
    return {f["path"] for f in report["findings"]}, {file["path"] for file in report["skipped"]}


def broken(names):
    return dict.fromkeys(names.split(), BROKEN)


def test_what_git_ignores_is_passed_over_unless_tracked_or_named(box):
    read = broken("build/tracked.py vendor/a.py third_party/a.py new/a.py sub/keep_gen.py")
    box.commit(broken("build/tracked.py"))
    box.write(read | broken("build/a.py new/b_gen.py sub/local.py private.py out/deep/a.py"))
    box.write({".gitignore": "build/\n/out\n*_gen.py\n", ".git/info/exclude": "private.py\n"})
    box.write({"sub/.gitignore": "local.py\n!keep_gen.py\n"})
    assert found(box) == (read.keys(), set())
    assert found(box, "private.py", "out/deep")[0] == {"private.py", "out/deep/a.py"}
    assert found(Sandbox(box.folder / "new"))[0] == {"a.py"}


def test_an_ignored_file_that_is_named_sees_its_neighbours(box):
    box.commit({".gitignore": "out/\n"}).write(broken("out/a.py") | {"out/oldlib.py": "old = 1"})
    assert found(box, "out/a.py") == (set(), set())


def test_a_nested_repository_has_its_own_patterns(box):
    box.commit({".gitignore": "outer.py\n"})
    Sandbox(box.folder / "inner").commit({".gitignore": "a.py\n"}).write(broken("a.py outer.py"))
    assert found(box)[0] == {"inner/outer.py"}


def test_without_a_repository_patterns_hold_but_spare_subpackages(box):
    box.write(broken("data/a.py lib/__init__.py lib/data/__init__.py") | {".gitignore": "data/\n"})
    assert found(box)[0] == {"lib/__init__.py", "lib/data/__init__.py"}


def test_without_a_repository_patterns_mean_what_they_do_to_git(box):
    read = broken("a.py sub/top.py sub/keep_gen.py sub/build.py docs/keep.py")
    box.write(read | broken("top.py b_gen.py sub/c_gen.py sub/local.py sub/build/a.py docs/a.py"))
    patterns = "\ufeff/top.py\r\n*_gen.py\n!\n[z-a]\nend\\\nbuild*/\ndocs/*\n!docs/keep.py\n"
    box.write({".gitignore": patterns, "sub/.gitignore": "local.py\n!keep_gen.py\n"})
    assert found(box) == (read.keys(), set())
    box.git("init")
    assert found(box) == (read.keys(), set())


def test_without_git_everything_is_read(box, monkeypatch):
    box.commit({".gitignore": "a.py\n"}).write(broken("a.py"))
    monkeypatch.setenv("PATH", "")
    assert found(box)[0] == {"a.py"}


def test_the_repositorys_settings_start_no_program(box):
    box.commit(broken("a.py")).git("config", "core.fsmonitor", "touch ran #")
    assert found(box)[0] == {"a.py"}
    assert not (box.folder / "ran").exists()


def test_environments_and_litter_are_passed_over(box):
    box.write(broken("env/a.py one/a.py two/lib/os.py two/bin/activate_this.py ._a.py"))
    box.write({"one/pyvenv.cfg": ""})
    (box.folder / ".#a.py").symlink_to("someone@host")
    assert found(box) == ({"env/a.py"}, set())


def test_a_script_without_a_suffix_is_read(box):
    box.write({"train": f"#!/usr/bin/env python3\n{BROKEN}", "run": f"#!/bin/sh\n{BROKEN}"})
    for name in ("train", "run"):
        (box.folder / name).chmod(0o755)
    assert found(box) == ({"train"}, set())


def test_links_that_leave_the_tree_are_named_and_never_written_through(box):
    outside = Sandbox(box.folder.parent / "outside").write(broken("lib/a.py") | {"data/a.csv": ""})
    box.commit(broken("real/a.py"))
    links = {"out.py": "../outside/lib/a.py", "lib": "../outside/lib", "data": "../outside/data"}
    for name, target in (links | {"in.py": "real/a.py", "again": "real", "loop": "loop"}).items():
        (box.folder / name).symlink_to(target)
    assert found(box) == ({"real/a.py"}, {"out.py", "lib"})
    assert found(box, "out.py")[0] == {"../outside/lib/a.py"}
    box.autofix("fix", "--in-place", "out.py", "in.py", status=1)
    for way in ("lib", "lib/a.py"):
        assert "only through a link" in box.autofix("fix", "--in-place", way, status=1).output
    box.autofix("fix", "--in-place", status=1)
    assert (outside.read("lib/a.py"), box.read("in.py")) == (BROKEN, MENDED)
    assert (box.folder / "in.py").is_symlink()


def test_a_link_may_be_the_way_into_a_project(box):
    box.commit(broken("a.py"))
    (box.folder.parent / "shortcut").symlink_to(box.folder)
    box.autofix("fix", "--in-place", "../shortcut", status=0)
    assert box.read("a.py") == MENDED


def passed_over(box, *arguments):
    report = json.loads(box.autofix("check", "--format=json", *arguments).stdout)
    return {file["path"]: file["reason"] for file in report["passed_over"]}


@pytest.mark.parametrize("in_repository", [True, False])
def test_ignored_code_is_named_if_it_is_imported(box, in_repository):
    ignored = ["third_party/net.py", "pkg/local.py", "clone/tools/__init__.py"]
    idle = ["wandb/run/files/train.py", "build/lib/pkg/a.py", "backup/pkg/__init__.py", "old.py"]
    files = dict.fromkeys(ignored + idle, BROKEN) | {
        ".gitignore": "third_party/\nlocal.py\nclone/\nwandb/\nbuild/\nbackup/\nold.py\n",
        "train.py": "import pkg, tools, wandb\nfrom third_party.net import x\n",
        "pkg/__init__.py": "from . import local\n",
    }
    box.commit(files) if in_repository else box.write(files)
    named = passed_over(box)
    assert list(named) == ["clone", "pkg/local.py", "third_party"]
    assert "train.py imports from it" in named["third_party"]
    output = box.autofix("check", status=0).output
    assert "git ignores it" in output and "`third_party`" not in output
    assert not passed_over(box, ".", *named)
    assert list(passed_over(box, "--exclude=clone", "--exclude=pkg")) == ["third_party"]


def test_a_script_without_its_run_bit_is_named(box):
    box.write({"train": f"#!/usr/bin/env python\n{BROKEN}", "LICENSE": "python", "go": "#!/bin/sh"})
    assert list(passed_over(box)) == ["train"]
    output = box.autofix("check", status=0).output
    assert "chmod +x" in output and "No findings." not in output
    assert not passed_over(box, "--exclude=train") | passed_over(box, ".", "train")
    box.autofix("check", "train", status=1)
