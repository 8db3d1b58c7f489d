"""Copies go into one package, which every file reaches and every command can deliver."""

import json

HALVE = "from gadgets import halve\nprint(halve(3))\n"
SIZED = """
    import collections
    import re


    def f(x):
        return isinstance(x, collections.Sized), isinstance(x, collections.Sized)


    def g(x):
        return re.nothing(x) if x else isinstance(x, collections.Sized) or collections.Sized
"""


def packages(bench):
    return [str(each.relative_to(bench.box.folder)) for each in bench.box.folder.rglob("vendored*")]


def test_scripts_modules_and_notebooks_share_one_package(bench):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": [HALVE]}
    files = {
        "main.py": "from app import inner\n" + HALVE,
        "app/__init__.py": "",
        "app/inner.py": "def half():\n    from gadgets import halve\n    return halve(1)\n",
        "tools/deep/x.py": "import gadgets\nprint(gadgets.halve(5))\n",
        "notes/n.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}),
    }
    bench.library().write(files).mend("main.py", "tools/deep/x.py", "-m tools.deep.x")
    assert packages(bench) == ["vendored"]
    code = "".join(json.loads(bench.box.read("notes/n.ipynb"))["cells"][0]["source"])
    assert bench.new.run("-c", code, cwd=bench.box.folder / "notes").stdout == "1.5\n"


def test_an_installed_package_holds_its_copies(bench):
    files = {
        "setup.py": "",
        "app/__init__.py": "",
        "app/inner.py": "from . import other\n" + HALVE,
        "app/other.py": "",
        "a.py": "import app.inner\n" + HALVE,
    }
    bench.library().write(files).mend("a.py")
    assert packages(bench) == ["app/vendored"]


def test_a_folder_of_the_projects_own_is_left_alone(bench):
    bench.library().write({"main.py": HALVE, "vendored/__init__.py": ""}).mend()
    assert bench.copies == ["__init__.py"]


def test_a_later_run_adds_a_name_and_what_is_left_is_at_its_line(bench):
    bench.library({"gadgets/old.py": SIZED})
    bench.write({"a.py": "from gadgets.old import f\nprint(f(1))\n"}).autofix("fix", "--in-place")
    bench.write({"b.py": "from gadgets.old import g\nprint(g(0))\n"})
    foreseen = [each for each in bench.findings() if not each["fix"]]
    assert "re.nothing" in bench.autofix("check").stdout
    bench.autofix("fix", "--in-place")
    assert bench.prints(bench.new, "b.py") == "<class 'collections.abc.Sized'>\n"
    lines = bench.box.read("vendored/gadgets_old.py").splitlines()
    assert sum(line.startswith("def ") for line in lines) == 2
    assert "collections.Sized" not in "".join(lines)
    at = next(number for number, line in enumerate(lines, 1) if "re.nothing" in line)
    for left in (foreseen, bench.findings()):
        assert [(each["path"], each["line"]) for each in left] == [("vendored/gadgets_old.py", at)]


def test_the_branch_the_patch_and_the_reports(bench):
    box = bench.library({"gadgets/old.py": SIZED}).box
    box.commit({"main.py": "from gadgets.old import f, g\nprint(f(1), g)\n"})
    for format in ("sarif", "github"):
        assert "vendored/gadgets_old.py" in bench.autofix("check", "--format", format).stdout
    bench.autofix("diff", "--html", "../report.html")
    patch = bench.autofix("diff").stdout_bytes
    bench.autofix("fix")
    assert box.git("status", "--short") == ""
    (branch,) = set(box.branches()) - {"main"}
    tip = box.oid(f"{branch}^{{tree}}")
    bench.autofix("fix")
    box.git("apply", "--index", data=patch)
    assert box.git("write-tree").strip() == tip == box.oid(f"{branch}^{{tree}}")
    assert "(False, False)" in bench.prints(bench.new, "main.py")


def test_review_takes_one_user_without_the_other(bench):
    old = "import os\n\n\ndef f():\n    return os.sep\n\n\ndef g():\n    return 1\n"
    files = {name + ".py": f"from gadgets.old import {name}\nprint({name}())\n" for name in "fg"}
    bench.library({"gadgets/old.py": old}).write(files)
    bench.autofix("review", "--in-place", keys="n\ny\n")
    assert bench.prints(bench.new, "g.py") == "1\n"
    assert "os" not in bench.box.read("vendored/gadgets_old.py").split()
    assert "LICENSE-gadgets-1.0.txt" in bench.copies


def test_run_tries_a_package_that_is_not_on_the_disk(bench):
    bench.library().write({"main.py": HALVE})
    command = str(bench.new.python), "main.py"
    bench.box.autofix("run", "--download", "--in-place", "--", *command, status=0)
    assert bench.prints(bench.new, "main.py") == "1.5\n"
