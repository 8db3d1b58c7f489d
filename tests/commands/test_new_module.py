"""Files that need one removed definition share it in a new module, which every sink can make."""

import json
import os
import shlex
import subprocess
import sys

import pytest

import autofix
from autofix.vcs.in_place import write_in_place
from notebooks import notebook

NEW = "transformers_compat.py"
# These two need no torch, so the programs start at once.
USER = "from transformers.file_utils import is_remote_url\nf = lambda: is_remote_url('a')\n"
SCRIPT = USER + "\n\nprint(f())\n"
MAPS = (
    "from transformers.utils.model_parallel_utils import get_device_map\n\nget_device_map(1, [0])\n"
)
SCRIPTS = {"train.py": SCRIPT, "test.py": SCRIPT}
LONG_SCRIPT = "from imp import load_source\n\nprint(load_source.__doc__)\n"
PYTHON = f"{shlex.quote(sys.executable)} -B"


def holders(box, name="is_remote_url"):
    found = (p for p in box.folder.rglob("*.*") if p.suffix in (".py", ".ipynb") and p.is_file())
    return sorted(
        p.relative_to(box.folder).as_posix() for p in found if f"def {name}(" in p.read_text()
    )


def runs(box, command):
    done = subprocess.run(f"{PYTHON} {command}", shell=True, cwd=box.folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return True


LAYOUTS = {
    "scripts at the top": (SCRIPTS, [NEW], ["train.py", "-m test"]),
    "scripts further down, which may be run either way": (
        {"tools/a.py": SCRIPT, "tools/b.py": SCRIPT},
        ["tools/a.py", "tools/b.py"],
        ["tools/a.py", "-m tools.b"],
    ),
    "scripts that import a neighbour": (
        {
            "ex/data.py": "",
            "ex/a.py": "import data\n" + SCRIPT,
            "ex/b.py": "import data\n" + SCRIPT,
        },
        ["ex/transformers_compat_ex.py"],
        ["ex/a.py", "ex/b.py"],
    ),
    "two script folders on one path": (
        {
            "a/da.py": "",
            "b/db.py": "",
            **{f"a/a{n}.py": "import da\n" + SCRIPT for n in "12"},
            **{f"b/b{n}.py": "import db\n" + MAPS for n in "12"},
        },
        ["a/transformers_compat_a.py"],
        ["-c \"import sys; sys.path += ['a', 'b']; import a1, b1\""],
    ),
    "modules of a namespace package": (
        {"nets/a.py": USER, "nets/b.py": USER, "main.py": "import nets.a\nfrom nets import b\n"},
        [f"nets/{NEW}"],
        ["main.py"],
    ),
    "a package with relative and absolute imports": (
        {
            "p/__init__.py": "from . import a, b\n",
            "p/base.py": "",
            "p/a.py": "from . import base\n" + SCRIPT,
            "p/b.py": SCRIPT.replace("\n", "\nimport p.base\n", 1),
        },
        [f"p/{NEW}"],
        ["-m p.a"],
    ),
    "both script and module": (
        {"p/a.py": SCRIPT, "p/b.py": SCRIPT, "main.py": "import p.a, p.b\n"},
        ["p/a.py", "p/b.py"],
        ["main.py", "p/a.py"],
    ),
    "loaded by path": (
        {**SCRIPTS, "go/go.py": "import runpy\nrunpy.run_path('train.py')\n"},
        ["test.py", "train.py"],
        ["go/go.py"],
    ),
    "one imports the other": (
        {"a.py": USER, "b.py": "import a\n" + SCRIPT},
        [NEW],
        ["b.py"],
    ),
    "imported in a function": (
        {
            "a.py": SCRIPT,
            "b.py": f"def g():\n    {USER.splitlines()[0]}\n    is_remote_url('')\ng()\n",
        },
        [NEW],
        ["b.py"],
    ),
    "the name is the user's": ({**SCRIPTS, NEW: "x = 1\n"}, ["test.py", "train.py"], ["test.py"]),
    "git ignores the name": ({**SCRIPTS, ".gitignore": "*_compat*\n"}, ["test.py", "train.py"], []),
    "a notebook": (
        {"a.py": SCRIPT, "b.ipynb": notebook(SCRIPT)},
        ["a.py", "b.ipynb"],
        ["a.py"],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_definition_is_shared_only_where_the_import_is_sure_to_work(box, layout):
    files, expected, commands = LAYOUTS[layout]
    box.commit(files).autofix("fix", "--in-place", status=0)
    assert holders(box) == expected
    assert all(runs(box, command) for command in commands)
    assert box.autofix("diff", status=0).stdout == ""


ACROSS_FOLDERS = {
    "scripts in several folders": (
        {"a/run.py": LONG_SCRIPT, "b/c/run.py": LONG_SCRIPT, "top.py": LONG_SCRIPT},
        ["python_compat.py"],
        ["a/run.py", "-m b.c.run", "top.py"],
    ),
    "below a common folder": (
        {"ex/a/run.py": LONG_SCRIPT, "ex/b/run.py": LONG_SCRIPT},
        ["ex/python_compat_ex.py"],
        ["ex/a/run.py", "-m ex.b.run"],
    ),
    "parts of an installed package, and a script beside it": (
        {
            "setup.py": "",
            **{f"p/{folder}__init__.py": "" for folder in ("", "a/", "b/")},
            "p/a/x.py": "from . import y\n" + LONG_SCRIPT,
            "p/a/y.py": "",
            "p/b/x.py": "import p.a\n" + LONG_SCRIPT,
            "go.py": LONG_SCRIPT,
        },
        ["go.py", "p/python_compat.py"],
        ["-m p.a.x", "-m p.b.x", "go.py"],
    ),
    "the folder would satisfy an optional import": (
        {
            "a/run.py": "try:\n    import extra\nexcept ImportError:\n    pass\n" + LONG_SCRIPT,
            "b/run.py": LONG_SCRIPT,
            "extra.py": "raise SystemExit(1)\n",
        },
        ["a/run.py", "b/run.py"],
        ["a/run.py"],
    ),
}


@pytest.mark.parametrize("layout", ACROSS_FOLDERS)
def test_a_long_definition_is_written_once_across_folders(box, layout):
    files, expected, commands = ACROSS_FOLDERS[layout]
    box.commit(files).autofix("fix", "--in-place", status=0)
    assert sorted([*holders(box, "load_source"), *holders(box, "_load_source")]) == expected
    assert all(runs(box, command) for command in commands)
    assert box.autofix("diff", status=0).stdout == ""


def test_a_command_finds_a_module_in_another_folder_before_it_is_on_the_disk(box):
    box.commit({"a/run.py": LONG_SCRIPT, "b/run.py": LONG_SCRIPT})
    done = box.process("fix", "--branch", "mended", "--verify", f"{PYTHON} a/run.py")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "def _load_source" in box.git("show", "mended:python_compat.py")


@pytest.mark.parametrize(
    ("path", "opening", "module", "extends_path"),
    [
        ("train.py", "", NEW, False),
        ("tools/train.py", "import settings\n", NEW, False),
        ("tools/train.py", "", "tools/transformers_compat_tools.py", True),
    ],
)
def test_a_long_definition_stays_out_of_its_only_user(box, path, opening, module, extends_path):
    box.write({"settings.py": "", path: f"{opening}from transformers import AdamW\nprint(AdamW)\n"})
    box.autofix("fix", "--in-place", status=0)
    assert "class AdamW" in box.read(module)
    assert "class AdamW" not in box.read(path)
    assert ("sys.path" in box.read(path)) == extends_path


def test_two_definitions_share_the_helper_that_both_need(tmp_path):
    for name in ("imresize", "imsave"):
        (tmp_path / f"use_{name}.py").write_text(f"from scipy.misc import {name}\nprint({name})\n")
    edits = [edit for each in autofix.plan([tmp_path]).findings for edit in each.fix.edits]
    holding = {edit.path for edit in edits if any("def toimage(" in line for line in edit.new)}
    assert [os.path.basename(path) for path in holding] == ["scipy_compat.py"]


def test_reads_of_an_attribute_share_it_too(box):
    read = "import transformers\n\nx = transformers.AdamW\ny = transformers.AdamW\n"
    box.write({"a.py": read, "b.py": read}).autofix("fix", "--in-place", status=0)
    taken = "import transformers\nfrom transformers_compat import AdamW\n\nx = AdamW\ny = AdamW\n"
    assert box.read("a.py") == box.read("b.py") == taken
    assert box.read(NEW).count("class AdamW") == box.read(NEW).count("import torch\n") == 1


@pytest.mark.parametrize("given", [["train.py", "test.py"], ["--exclude", "*_compat.py"]])
def test_no_file_is_made_outside_what_was_given(box, given):
    box.commit(SCRIPTS).autofix("fix", "--in-place", *given, status=0)
    assert holders(box) == ["test.py", "train.py"]


def test_a_later_run_uses_and_extends_the_module(box):
    box.write(SCRIPTS).autofix("fix", "--in-place", status=0)
    box.write({"c.py": SCRIPT, "d.py": MAPS}).autofix("fix", "--in-place", status=0)
    assert holders(box) == holders(box, "get_device_map") == [NEW]
    assert box.read(NEW).count("def is_remote_url") == 1
    assert runs(box, "c.py") and runs(box, "d.py")


def test_patch_branch_and_files_agree_with_cache_or_workers(box):
    box.commit({**SCRIPTS, "c.py": MAPS, "d.py": MAPS})
    patch = box.autofix("diff", "--no-cache").stdout
    assert [box.autofix("diff", *o).stdout for o in (["--jobs", "2"], [], [])] == [patch] * 3
    box.autofix("fix", "--branch", "mended", status=0)
    assert not (box.folder / NEW).exists()
    box.git("apply", "--index", data=patch.encode())
    assert box.git("write-tree").strip() == box.oid("mended^{tree}")
    box.git("reset", "--hard")
    box.autofix("fix", "--in-place", status=0)
    box.git("add", "-A")
    assert box.git("write-tree").strip() == box.oid("mended^{tree}")


def test_the_reports_show_the_new_file(box):
    box.write(SCRIPTS)
    assert NEW in box.autofix("diff", "--stat", "--html", "page.html").stdout
    assert f"<caption>{NEW}</caption>" in box.read("page.html")
    assert f"--> {NEW}:1" in box.autofix("check").stdout
    (run,) = json.loads(box.autofix("check", "--format", "sarif").stdout)["runs"]
    assert ["fixes" in result for result in run["results"]] == [False, False]


@pytest.mark.parametrize(("keys", "made"), [("n\ny\n", [NEW]), ("y\nn\n", [NEW]), ("n\nn\n", [])])
def test_in_a_review_each_fix_brings_the_module(box, keys, made):
    box.write(SCRIPTS).autofix("review", "--in-place", keys=f"s\n{keys}")
    assert holders(box) == made
    assert (box.folder / NEW).exists() == bool(made)


def test_a_fix_of_a_later_pass_builds_on_the_one_that_made_the_module(box):
    late = "from . import base\n" + USER.replace("transformers.", "...")
    early = "from . import base\n" + USER
    files = {
        "a.py": early,
        "b.py": early,
        "c.py": f"from ...utils import ModelOutput\n{late}",
        "base.py": "",
    }
    plan = autofix.plan([box.write({f"p/{name}": text for name, text in files.items()}).folder])
    assert b"from .transformers_compat import" in plan.content("p/c.py")
    alone = plan.only(lambda finding: finding.location.path == "p/c.py")
    assert b"transformers_compat" not in alone.content("p/c.py")


def test_uncommitted_users_do_not_put_the_module_on_a_branch(box):
    box.commit({"other.py": "import numpy\nnumpy.float\n"}).write(SCRIPTS)
    box.autofix("fix", "--branch", "mended")
    assert box.git("ls-tree", "--name-only", "mended").split() == ["other.py"]


def test_a_file_that_appears_meanwhile_is_not_overwritten(box):
    plan = autofix.plan([box.write(SCRIPTS).folder])
    assert [change.path for change in plan.changes if change.is_new] == [NEW]
    box.write({NEW: ""})
    assert not write_in_place(plan).changes
    assert (box.read(NEW), box.read("train.py")) == ("", SCRIPT)


def test_a_failed_write_takes_the_new_file_back(box, monkeypatch):
    plan, replace = autofix.plan([box.write(SCRIPTS).folder]), os.replace

    def refuse(source, target):
        if target.name != NEW:
            raise PermissionError(13, "Permission denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)
    assert not write_in_place(plan).changes
    assert sorted(os.listdir(box.folder)) == ["test.py", "train.py"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["fix", "--branch", "mended", "--verify", f"{PYTHON} train.py"],
        ["fix", "--branch", "mended", "--verify", f"test -s {NEW}"],
        ["run", "--branch", "mended", "--", sys.executable, "-B", "train.py"],
    ],
)
def test_a_command_finds_the_module_before_it_is_on_the_disk(box, arguments):
    before = box.commit(SCRIPTS).snapshot()
    done = box.process(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    assert box.snapshot() == before
    assert "def is_remote_url" in box.git("show", f"mended:{NEW}")


def test_a_rule_knows_its_own_edit_through_the_module(box):
    old = "def f(table):\n    print table\n    return table.keys()[0]\n"
    own = "class Table:\n    def keys(self):\n        return [1]\n"
    box.write({"a.py": old, "b.py": old, "c.py": own}).autofix("fix", "--in-place", status=0)
    assert holders(box, "_listed") == ["python_compat.py"]


TWO_NAMES = MAPS.replace("\n\n", "\n" + USER + "\n")


def test_a_file_has_one_import_of_the_module_with_the_names_that_were_taken(box):
    plan = autofix.plan([box.write({"a.py": TWO_NAMES, "b.py": TWO_NAMES}).folder])

    def imports(*lines):
        content = plan.only(lambda finding: finding.location.line in lines).content("a.py")
        return [line for line in content.decode().splitlines() if "_compat" in line]

    opening = "from transformers_compat import"
    assert imports(1, 2) == [f"{opening} get_device_map, is_remote_url"]
    assert imports(1) == [f"{opening} get_device_map"]
    assert imports(2) == [f"{opening} is_remote_url"]
    assert imports() == []


def test_a_later_run_adds_its_name_to_the_import(box):
    box.write(SCRIPTS).autofix("fix", "--in-place", status=0)
    box.write({"test.py": MAPS.replace("\n\n", "\n" + box.read("test.py"))})
    box.autofix("fix", "--in-place", status=0)
    assert box.read("test.py").startswith(
        "from transformers_compat import is_remote_url, get_device_map\n"
    )
    assert runs(box, "test.py")
