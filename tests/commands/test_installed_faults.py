"""An error from inside an installed package is explained, with a command that mends that copy."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from invented import Release, make_venv

OLD = Release(
    "old-shapes",
    "1.2.3",
    {
        "shapes/__init__.py": "from shapes.sizes import size\n",
        "shapes/sizes.py": """
            import collections

            def size(shape):
                return len(shape) if isinstance(shape, collections.Sequence) else 1 / shape
        """,
    },
)


@pytest.fixture
def venv(box):
    box.commit({"a.py": "import shapes\nprint(shapes.size([1, 2]))\n", ".gitignore": "*env\n"})
    return make_venv(box.folder / "Ann's $ env", OLD)


def check(box, error, *options, status=None):
    return box.autofix("check", "--traceback", "-", *options, keys=error, status=status).stdout


@pytest.mark.parametrize("how", ["check", "run"])
def test_the_command_mends_the_installed_copy(box, venv, how):
    error, before = venv.run("a.py").stderr, (venv.site / "shapes/sizes.py").read_bytes()
    if how == "check":
        output = check(box, error, status=1)
    else:
        output = box.autofix("run", "--", str(venv.python), "a.py", status=1).output
    assert "The fault is in the installed package old-shapes 1.2.3" in output
    assert "-m pip install --upgrade old-shapes`" in output
    assert (venv.site / "shapes/sizes.py").read_bytes() == before
    (command,) = re.findall("`(autofix fix --in-place .*)`", output)
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    subprocess.run(command, shell=True, check=True, env={**os.environ, "PATH": path})
    assert venv.run("a.py").stdout == "2\n"


@pytest.mark.parametrize("line", ["from collections import Sequence", "print 'loaded'"])
def test_a_package_that_fails_to_import_gets_the_command_too(box, venv, line):
    venv.install(OLD.with_sources({"shapes/__init__.py": f"{line}\n"}))
    python = str(venv.python)
    for output in (
        check(box, venv.run("a.py").stderr, "--python", python, status=1),
        box.autofix("run", "--", python, "a.py", status=1).output,
    ):
        assert re.search(r"`autofix fix --in-place .*shapes/__init__\.py'`", output)


def test_the_settings_of_the_project_neither_hide_the_fault_nor_stop_the_command(box, venv):
    box.write({"pyproject.toml": '[tool.autofix]\nselect = ["torch"]\nunsafe-fixes = true\n'})
    output = check(box, venv.run("a.py").stderr, status=1)
    assert output.endswith("An installed package has 1 finding.\n")
    (command,) = re.findall("`autofix (fix --in-place .*)`", output)
    box.autofix(*shlex.split(command), status=0)
    assert venv.run("a.py").stdout == "2\n"


def test_a_file_from_another_machine_is_found_only_with_an_environment(box, venv):
    error = venv.run("a.py").stderr.replace(str(venv.site), "C:\\Py\\Lib\\site-packages")
    assert "package shapes, at shapes/sizes.py:4, and that file is not on" in check(box, error)
    output = check(box, error, "--python", str(venv.python), "--format", "json", status=1)
    fault = json.loads(output)["installed_fault"]
    assert (fault["version"], fault["finding"]["rule"]) == ("1.2.3", "python-removed-name")


def test_a_fault_that_is_not_the_cause_is_not_blamed(box, venv):
    error = venv.run("a.py").stderr.rpartition("AttributeError")[0] + "ZeroDivisionError: 1 / 0"
    assert "No rule explains it in that file." in check(box, error, status=0)


def test_a_package_that_only_called_the_project_is_not_named(box, venv):
    error = f'File "{venv.site}/shapes/sizes.py", line 4\nFile "a.py", line 2\nKeyError: 1'
    assert "installed package" not in check(box, error, status=0)
