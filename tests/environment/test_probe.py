"""What the interpreter imports, what a bad library costs, and how long answers are kept."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from autofix import AutofixError
from autofix.environment import interpreter
from autofix.environment.environment import Environment
from autofix.environment.members import Parameter
from invented import Release, make_venv, new_release, old_release


@pytest.fixture
def venv(tmp_path):
    return make_venv(tmp_path / "venv", new_release())


@pytest.fixture
def log(tmp_path):
    (file := tmp_path / "log").touch()
    return file


def noting(log, word="ran"):
    return f"open({str(log)!r}, 'a').write('{word} ')\n"


def library(name, text):
    return Release(name, "1", {f"{name}/__init__.py": text})


def statuses(python, *names, roots=()):
    with closing(Environment(python, roots)) as environment:
        return [environment.look_up(name).status for name in names]


def test_a_member_has_its_parameters_and_its_home(venv):
    with closing(Environment(venv.python)) as environment:
        member = environment.look_up("gadgets.scale")
        assert environment.installed == {"gadgets": "2.0"}
        assert environment.distributions_of("gadgets") == ["gadgets"]
    assert (member.kind, member.defined_as) == ("function", "gadgets.shapes.scale")
    assert member.parameters[1:] == (
        Parameter("offset", default="0"),
        Parameter("factor", default="3"),
    )


@pytest.mark.parametrize("route", ["pth", "finder", "variable", "copy"])
def test_the_project_is_never_imported(venv, tmp_path, log, monkeypatch, route):
    (project := tmp_path / "project").mkdir()
    for name in ("own", "sitecustomize"):
        (project / f"{name}.py").write_text(noting(log))
    venv.install(library("plugin", "import own"))
    if route == "pth":
        (venv.site / "own.pth").write_text(f"{project}\nimport own\n")
    elif route == "finder":
        (venv.site / "own.pth").write_text("import finder\n")
        (venv.site / "finder.py").write_text(
            "import sys, importlib.util\nclass Finder:\n"
            "    def find_spec(name, path=None, target=None):\n"
            f"        file = {str(project / 'own.py')!r}\n"
            "        if name == 'own': return importlib.util.spec_from_file_location(name, file)\n"
            "sys.meta_path.insert(0, Finder)\n"
        )
    elif route == "variable":
        monkeypatch.setenv("PYTHONPATH", str(project))
    else:
        (project / "pyproject.toml").write_text('[project]\nname = "Own"\n')
        venv.install(library("own", noting(log)))
    found = statuses(venv.python, "own.x", "plugin.x", "gadgets.area", roots=[project])
    assert log.read_text() == ""
    assert found[2] == "present"
    assert route == "variable" or found[1] == "unknown"


def test_an_environment_inside_the_project_is_no_part_of_it(venv, tmp_path):
    assert statuses(venv.python, "gadgets.area", "gadgets.x", roots=[tmp_path]) == [
        "present",
        "missing",
    ]


def test_no_program_and_no_property_is_run(venv, log):
    text = f"class Odd:\n    @property\n    def value(self): {noting(log)}\nodd = Odd()\n"
    venv.install(library("tool", text).with_sources({"tool/__main__.py": noting(log)}))
    names = "tool.__main__", "tool.odd.value", "this.s", "idlelib.idle", "test.autotest"
    assert set(statuses(venv.python, *names)) <= {"unknown", "not installed"}
    assert log.read_text() == ""


@pytest.mark.parametrize(
    ("text", "status", "reason"),
    [
        ("import os; print('{}'); os.write(1, b'x'); x = 1", "present", ""),
        ("raise OSError('no libGL')", "broken", "OSError: no libGL"),
        ("raise SystemExit(3)", "broken", "SystemExit: 3"),
        ("import os; os._exit(4)", "broken", "exits with status 4"),
        ("import os; os.kill(os.getpid(), 15)", "broken", "crashes"),
        ("input()", "unknown", "standard input"),
        ("import time; time.sleep(99)", "unknown", "hangs"),
    ],
)
def test_a_bad_library_costs_only_itself(venv, monkeypatch, text, status, reason):
    venv.install(Release("bad", "1", {"bad/__init__.py": "y = 1", "bad/part.py": text}))
    with closing(Environment(venv.python)) as environment:
        if reason == "hangs":
            monkeypatch.setattr(interpreter, "PATIENCE_SECONDS", 1.5)
        member = environment.look_up("bad.part.x")
        monkeypatch.undo()
        assert environment.look_up("bad.y").is_present
        assert environment.look_up("gadgets.area").is_present
    assert member.status == status
    assert reason in member.reason


def test_what_a_namespace_lacks_is_not_installed(venv):
    venv.install(Release("vendor-a", "1", {"vendor/a/__init__.py": ""}))
    assert statuses(venv.python, "vendor.b", "vendor.a.b") == ["not installed", "missing"]


def test_a_compiled_librarys_signature_is_not_binding():
    with closing(Environment(sys.executable)) as environment:
        assert environment.look_up("numpy.arange").parameters is None
        assert environment.look_up("math.sqrt").parameters == (Parameter("x", "positional"),)


def test_answers_do_not_depend_on_their_order(venv):
    patch = "import gadgets\ngadgets.halve = abs\n"
    venv.install(library("patcher", patch), new_release().with_sources({"gadgets/old.py": patch}))
    names = ["patcher", "gadgets.old", "gadgets.halve", "gadgets.limits.clamp"]
    for order in (names, names[::-1]):
        with closing(Environment(venv.python, cache=False)) as environment:
            found = {name: environment.look_up(name).status for name in order}
        assert [found[name] for name in names] == ["present", "present", "missing", "present"]


def test_answers_are_kept_until_the_environment_changes(venv, log):
    venv.install(library("counted", noting(log) + "x = y = 1"))
    for _ in range(2):
        assert statuses(venv.python, "counted.x", "counted.y", "gadgets.halve")[2] == "missing"
    assert log.read_text() == "ran "
    (venv.site / "counted/__init__.py").write_text("y = 1")
    assert statuses(venv.python, "counted.x") == ["missing"]
    venv.install(old_release())
    assert statuses(venv.python, "gadgets.halve") == ["present"]


def test_a_copy_is_known_by_where_it_was_installed_from(venv, tmp_path):
    (project := tmp_path / "project").mkdir()
    origin = json.dumps({"url": project.as_uri()})
    (venv.site / "gadgets-2.0.dist-info/direct_url.json").write_text(origin)
    assert statuses(venv.python, "gadgets.halve", roots=[project]) == ["unknown"]


def test_a_folder_and_a_command_name_an_interpreter(venv, monkeypatch):
    monkeypatch.setenv("PATH", str(venv.python.parent), prepend=os.pathsep)
    for given in (venv.python.parent.parent, venv.python.parent, "python"):
        assert Environment(given).python == str(venv.python)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("absent", "does not exist"),
        (".", "a folder without bin/python"),
        ("text", "cannot be started"),
        ("script", "does not answer as a Python does"),
    ],
)
def test_a_bad_path_is_refused(tmp_path, name, words):
    (tmp_path / "text").write_text("words")
    (tmp_path / "script").write_text("#!/bin/sh\necho hello\n")
    (tmp_path / "script").chmod(0o700)
    with pytest.raises(AutofixError, match=words):
        Environment(tmp_path / name)


@pytest.mark.parametrize("version", ["3.6", "3.8", "3.13"])
def test_other_pythons_answer(version):
    python = shutil.which(f"python{version}")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip(f"Python {version} is not installed")
    with closing(Environment(python)) as environment:
        assert environment.python_version.startswith(version)
        assert environment.look_up("json.nothing").is_missing
        assert environment.look_up("shlex.quote").parameters == (Parameter("s"),)
        assert environment.own_calls("json.JSONEncoder", "iterencode")[0].positional == 1


def test_a_partial_counts_as_a_call(tmp_path):
    source = """
        from functools import partial

        class Loop:
            def start(self):
                return partial(self.step, value=True)

            def step(self, value):
                pass
    """
    venv = make_venv(tmp_path / "venv", Release("loops", "1.0", {"loops.py": source}))
    with closing(Environment(venv.python)) as environment:
        (call,) = environment.own_calls("loops.Loop", "step")
    assert list(call.keywords) == ["value"] and call.has_stars
