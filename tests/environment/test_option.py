"""`--python` from the command line: the target, withdrawn fixes, and the interpreter of `run`."""

import json
import os

import pytest

from autofix import Settings
from autofix.engine.lookups import Lookups
from autofix.source.discovery import Tree
from autofix.trace.interpreters import interpreter_of
from invented import Release, make_venv, new_release
from sandbox import BROKEN, MENDED


@pytest.fixture
def venv(tmp_path):
    return make_venv(tmp_path / "venv", new_release())


def stub(name, version, module, text=""):
    return Release(name, version, {f"{module}.py": text})


def test_check_reports_refusals_and_failed_imports(box, venv):
    venv.install(stub("needy", "1", "needy", "import yaml"), stub("asks", "1", "asks", "input()"))
    box.write({"a.py": "import asks\nimport needy\nfrom gadgets import halve\nneedy.x\n"})
    box.autofix("check", status=0)
    shown = box.autofix("check", "--python", str(venv.python), "--format=json", status=1)
    asks, needy, halve = json.loads(shown.stdout)["findings"]
    assert (asks["severity"], needy["severity"]) == ("warning", "error")
    assert "was not checked" in asks["message"]
    assert "fails to import: ModuleNotFoundError: No module named 'yaml'" in needy["message"]
    assert "pip install pyyaml" in needy["advice"]
    assert halve["rule"] == "refused-name"


def test_a_bad_path_is_a_usage_error(box):
    assert "does not exist" in box.autofix("check", "--python", "absent", status=2).stderr


@pytest.mark.parametrize(("offered", "result"), [("new = abs", MENDED), ("", BROKEN)])
def test_a_fix_is_withdrawn_if_its_new_code_is_refused(box, venv, offered, result):
    venv.install(stub("oldlib", "2", "oldlib", offered))
    shown = box.write({"a.py": BROKEN}).autofix("fix", "--in-place", "--python", str(venv.python))
    assert box.read("a.py") == result
    assert (venv.run("a.py", cwd=box.folder).returncode == 0) == (result == MENDED)
    assert ("the environment refuses its new code" in shown.output) == (result == BROKEN)


@pytest.mark.parametrize(("version", "is_mended"), [("1.19.5", False), ("1.26.4", True)])
def test_the_installed_release_decides_what_is_mended(box, venv, version, is_mended):
    venv.install(stub("numpy", version, "numpy", "" if is_mended else "float = float"))
    box.write({"a.py": "import numpy\nnumpy.float\n"})
    box.autofix("fix", "--in-place", "--python", str(venv.python), status=0)
    assert ("numpy.float" not in box.read("a.py")) == is_mended


@pytest.mark.parametrize(
    ("name", "version", "stated", "requirement"),
    [
        ("torch", "2.1.0a0+git12ab", [], "torch==2.1"),
        ("torch", "0.1.12", [], "torch==1.0"),
        ("torch", "9.3.1+cpu", [], "torch==9.3"),
        ("torch", "2.1.0", ["pytorch>=1.8"], "pytorch>=1.8"),
        ("Pillow-SIMD", "9.0.0.post1", [], "pillow==9.0"),
    ],
)
def test_installed_versions_become_the_target(venv, name, version, stated, requirement):
    venv.install(Release(name, version))
    target = Lookups(Settings(python=venv.python, target=stated), Tree((), (), ())).target
    (python,) = (each for each in target if each.startswith("python=="))
    assert set(target) == {python, requirement}


@pytest.mark.parametrize(("test", "status"), [("is_numpy_available()", 0), ("input()", 1)])
def test_guarded_code_for_an_absent_library_is_no_error(box, venv, test, status):
    box.write({"a.py": f"from util import *\nif {test}:\n    import numpy\n    numpy.float\n"})
    assert "numpy.float" in box.autofix("check", "--python", str(venv.python), status=status).stdout


def test_run_checks_against_its_commands_interpreter(box, venv):
    box.write({"main.py": "import gadgets\ndef later():\n    gadgets.halve(1)\n"})
    command = "--", str(venv.python), "main.py"
    assert "has no `gadgets.halve`" in box.autofix("run", "--dry-run", *command, status=1).output
    box.autofix("run", "--dry-run", "--ignore=environment", *command, status=0)


@pytest.mark.parametrize(
    ("command", "script", "is_known"),
    [
        ("python3 -m train", "", True),
        ("env A=1 timeout 5 python train.py", "", True),
        ("./go", "#!{python}\n", True),
        ("./go", "#!/usr/bin/env python3\n", True),
        ("./go", "#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n", True),
        (
            "./go",
            "#!/bin/sh\ncd src\nA=1 python a.py \\\n  --fast && python3 b.py | tee log\n",
            True,
        ),
        ("sh go", "# source activate old\npython a.py\n", True),
        ("sh go", "source activate old\npython a.py\n", False),
        ("sh go", "python a.py\n$PYTHON b.py\n", False),
        ("sh go", "export PYTHONPATH=$PYTHONPATH:$(pwd)/src\npython a.py\n", True),
        ("sh go", "PYTHONPATH=../fork python a.py\n", False),
        ("env LD_LIBRARY_PATH=/opt/cuda python a.py", "", False),
        ("python a.py PATH=data", "", True),
        ("sh go", "sh go\n", False),
        ("make train", "", False),
    ],
)
def test_the_interpreter_of_a_command(box, venv, monkeypatch, command, script, is_known):
    monkeypatch.setenv("PATH", str(venv.python.parent), prepend=os.pathsep)
    box.write({"go": script.format(python=venv.python)})
    (box.folder / "go").chmod(0o700)
    assert interpreter_of(command.split()) == (str(venv.python) if is_known else None)


def test_a_maintained_projects_fallbacks_are_left_alone(box, venv):
    venv.install(stub("matplotlib", "3.11.2", "matplotlib", "colormaps = __version__ = None"))
    compat = """import matplotlib as mpl
from version import Version

def predates(library, version):
    return Version(library.__version__) < Version(version)

def register(name, cmap):
    try:
        if name not in mpl.colormaps:
            mpl.colormaps.register(cmap, name=name)
    except AttributeError:
        mpl.cm.register_cmap(name, cmap)

def get(name):
    if predates(mpl, "3.5"):
        return mpl.cm.get_cmap(name)
"""
    box.write({"compat.py": compat, "version.py": "class Version: ...\n"})
    assert "No findings" in box.autofix("check", "--python", str(venv.python), status=0).output
