"""Edits in force, failures noticed and processes stopped. None of these programs needs torch."""

import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from probed import Folder, eventually, source_of

from autofix.errors import AutofixError
from autofix.trace.launch import launch


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPYCACHEPREFIX", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    (tmp_path / "my project").mkdir()
    return Folder(tmp_path / "my project")


@pytest.fixture
def greeter(folder):
    folder.write("data.txt", "untracked")
    folder.write("pkg/__init__.py", "")
    folder.write("pkg/words.py", "WORD = 'old'")
    folder.write(
        "main.py",
        """
        import inspect, sys
        from pathlib import Path
        from pkg import words
        data = Path(__file__).with_name("data.txt").read_text()
        print("main old", words.WORD, data, inspect.getsource(words).strip(), sys.argv[1:])
        """,
    )
    return folder.edited("main.py", "old", "new") | folder.edited("pkg/words.py", "old", "new")


GREETING = "main new new untracked WORD = 'new' ['a b']\n"
CHILD = "import subprocess, sys; subprocess.run([sys.executable, 'main.py', 'a b'], env={})"
ACTIVATED = f"PATH={Path(sys.executable).parent}:$PATH; PYTHONPATH=. python main.py 'a b'"


@pytest.mark.parametrize(
    "command",
    [
        ("python", "main.py", "a b"),
        ("python", "-m", "main", "a b"),
        ("python", "-c", "import runpy; runpy.run_path('main.py')", "a b"),
        ("python", "-c", "__file__ = 'main.py'; exec(open('main.py').read())", "a b"),
        ("python", "-c", CHILD),
        ("sh", "-c", "cd pkg && python ../main.py 'a b'"),
        ("sh", "-c", "PYTHONPATH=. python main.py 'a b'"),
        ("bash", "-c", ACTIVATED),
    ],
)
def test_edits_are_in_force_and_the_tree_is_untouched(folder, greeter, command):
    before = folder.files()
    assert folder.run(*command, edits=greeter).output == GREETING
    assert folder.files() == before


def test_old_bytecode_is_neither_used_nor_replaced(folder, greeter):
    subprocess.run([sys.executable, "main.py"], cwd=folder.root, check=True)
    before = folder.files()
    assert any(path.suffix == ".pyc" for path in before)
    assert folder.run("python", "main.py", "a b", edits=greeter).output == GREETING
    assert folder.files() == before


def test_an_edited_script_is_set_up_as_python_does_it(folder):
    script = """
        import multiprocessing, os, sys
        def work():
            return "old"
        if __name__ == "__main__":
            print(os.path.abspath(__file__), __spec__, __package__, sys.argv, sys.path)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(work))
        """
    folder.write("tools/main.py", script)
    command = [sys.executable, "tools/main.py"]
    plain = subprocess.check_output(command, cwd=folder.root, text=True)
    edited = folder.run(*command, edits=folder.edited("tools/main.py", "old", "new"))
    assert edited.output == plain.replace("\nold", "\nnew")


def test_a_script_that_did_not_compile_runs_once_edited(folder):
    path = folder.write("main.py", "x = 1\nprint(dict(async=True))")
    failure = folder.run().failure
    assert (failure.type, failure.frame.path, failure.frame.line) == ("SyntaxError", path, 2)
    assert folder.run(edits=folder.edited("main.py", "async", "later")).ok


def test_a_project_reached_through_a_link_keeps_the_callers_paths(folder, tmp_path):
    folder.write("lib.py", "x = 1")
    folder.write("main.py", "import lib")
    (tmp_path / "link").symlink_to(folder.root)
    linked = Folder(tmp_path / "link")
    failure = linked.run(edits=linked.edited("lib.py", "1", "1 / 0")).failure
    assert [frame.path for frame in failure.stack] == [
        linked.root / "main.py",
        linked.root / "lib.py",
    ]


def test_the_traceback_shows_the_edited_text_and_nothing_of_the_probe(folder):
    folder.write("main.py", "x = 1")
    outcome = folder.run(edits=folder.edited("main.py", "1", "1 / 0"))
    assert "x = 1 / 0" in outcome.output
    assert outcome.output.count("File ") == 1


def test_the_users_sitecustomize_still_runs(folder, monkeypatch):
    folder.write("site/sitecustomize.py", "NAME = 'theirs'")
    folder.write("main.py", "import sys; print(sys.modules['sitecustomize'].NAME)")
    monkeypatch.setenv("PYTHONPATH", str(folder.root / "site"))
    assert folder.run().output == "theirs\n"


def test_an_environment_inside_the_project_is_not_the_project(folder):
    folder.write("env/lib/site-packages/lib.py", "1 / 0")
    folder.write("main.py", "import sys; sys.path.append('env/lib/site-packages'); import lib")
    assert [frame.in_project for frame in folder.run().failure.stack] == [True, False]


@pytest.mark.parametrize(
    "ending",
    [
        "work()",
        "sys.excepthook = lambda *a: None\nwork()",
        "sys.excepthook = lambda *a: os._exit(3)\nwork()",
        "try: work()\nexcept Exception: sys.exit(1)",
        "try: work()\nexcept Exception: raise SystemExit(1)",
        "try: work()\nexcept Exception as error: print(error)\nraise SystemExit(1)",
        "try: work()\nexcept Exception: logging.exception('oops')\nsys.exit(1)",
        "try: work()\nexcept Exception as error: raise RuntimeError('wrapped') from error",
        "try: import absent\nexcept ImportError: work()",
        "threading.Thread(target=work).start()",
        "multiprocessing.get_context('fork').Process(target=work).start()",
        "multiprocessing.get_context('fork').Pool(1).apply(work)",
        "class T(unittest.TestCase):\n def test(self): work()\nunittest.main()",
    ],
)
def test_a_failure_is_seen_however_it_ends(folder, ending):
    start = "import logging, multiprocessing, os, sys, threading, unittest\n"
    folder.write("main.py", f"{start}def work():\n    rows = [[1], []]; rows[1][0]\n{ending}")
    failure = folder.run().failure
    assert (failure.type, failure.frame.line, failure.frame.function) == ("IndexError", 3, "work")
    assert {value.name: value.ragged for value in failure.frame.values}["rows"]


def test_a_failure_counts_though_the_script_hides_its_status(folder):
    folder.write("main.py", "1 / 0")
    outcome = folder.run("sh", "-c", "python -c 'import absent'; python main.py | cat")
    assert (outcome.exit_status, outcome.ok) == (0, False)
    assert [failure.type for failure in outcome.failures] == ["ZeroDivisionError"]


def test_an_error_that_the_program_gets_over_is_no_failure(folder):
    folder.write("main.py", "import logging\ntry: 1 / 0\nexcept Exception: logging.exception('')")
    assert folder.run().ok


def test_an_exit_is_not_blamed_on_an_error_that_was_got_over(folder):
    folder.write("main.py", "try: import absent\nexcept ImportError: pass\nexit('no data')")
    outcome = folder.run()
    assert (outcome.exit_status, outcome.failures, outcome.output) == (1, (), "no data\n")


def test_arrays_are_described_without_running_the_programs_code(folder):
    folder.write(
        "main.py",
        """
        import numpy as np
        class Box:
            @property
            def loud(self):
                print("evaluated")
        box = Box()
        box.grid = np.zeros((2, 3), "uint8")
        batch = {"turned": box.grid.T}
        box.grid + batch["turned"] + box.loud
        """,
    )
    outcome = folder.run()
    values = {value.name: value for value in outcome.failure.frame.values}
    turned = values["batch['turned']"]
    assert (turned.dtype, turned.shape, turned.contiguous) == ("uint8", (3, 2), False)
    assert turned.shares_with == ("box.grid",)
    assert "evaluated" not in outcome.output


def test_pytest_runs_the_edits_and_its_failures_are_seen(folder, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    folder.write("test_broken.py", "import absent")
    folder.write(
        "test_it.py",
        """
        import pytest
        def test_first(): assert 1 == 1
        def test_second(): [][0]
        def test_expected():
            with pytest.raises(KeyError): {}[0]
        @pytest.mark.xfail
        def test_known(): 1 / 0
        """,
    )
    command = ("python", "-m", "pytest", "-pno:cacheprovider", "--continue-on-collection-errors")
    subprocess.run([sys.executable, *command[1:]], cwd=folder.root, capture_output=True)
    before = folder.files()
    outcome = folder.run(*command, edits=folder.edited("test_it.py", "1 == 1", "1 == 2"))
    kinds = [failure.type for failure in outcome.failures]
    assert kinds == ["ModuleNotFoundError", "AssertionError", "IndexError"]
    assert outcome.failures[1].message == "assert 1 == 2"
    assert source_of(outcome.failures[2].frame) == "def test_second(): [][0]"
    assert folder.files() == before


def test_watched_lines_are_reached_with_their_statement(folder):
    path = folder.write(
        "main.py",
        """
        def used():
            return (
                1
            )
        def unused():
            return 2
        if used() == 0:
            print()
        """,
    )
    outcome = folder.run(watch=[(path, line) for line in (3, 4, 6, 7, 8)])
    assert {line for _, line in outcome.reached} == {3, 4, 7}


def test_runs_are_seeded_and_the_programs_own_seed_wins(folder):
    folder.write(
        "main.py",
        """
        import random, numpy
        print(random.random(), numpy.random.rand(), hash("text"))
        random.seed(7)
        print(random.random())
        """,
    )
    first = folder.run().output
    assert first == folder.run().output
    assert first.endswith("\n0.32383276483316237\n")


def test_output_is_echoed_whole_and_only_its_end_is_kept(folder):
    folder.write("main.py", "import os; print('é' * 100_000); os.write(2, b'\\xff end')")
    pieces = []
    with folder.entered():
        outcome = launch(replace(folder.program(), echo=pieces.append), {})
    assert "".join(pieces) == "é" * 100_000 + "\n\ufffd end"
    assert outcome.output.endswith(" end")
    assert len(outcome.output) < 50_000


def test_a_run_without_the_probe_says_so(folder):
    outcome = folder.run("python", "-I", "-c", "pass")
    assert not outcome.probed
    assert "No Python process loaded the probe" in outcome.notes[0]


def test_a_command_that_cannot_start_is_a_clear_error(folder):
    with pytest.raises(AutofixError, match="cannot run no-such-program: No such file"):
        folder.run("no-such-program")


@pytest.mark.parametrize("version", ["3.6", "3.7", "3.8", "3.9", "3.10", "3.12", "3.13"])
def test_other_pythons_take_the_probe(folder, greeter, version):
    found = [*Path.home().glob(f".pyenv/versions/{version}.*/bin/python")]
    python = str(found[0]) if found else shutil.which(f"python{version}")
    if python is None:
        pytest.skip(f"Python {version} is not installed")
    main = folder.root / "main.py"
    edits = greeter | {main: greeter[main] + b"sys.argv[9]\n"}
    with folder.entered():
        program = folder.program("python", "main.py", "a b")
        outcome = launch(program, edits, watch=[(main, 5)], python=python)
    assert outcome.output.startswith(GREETING)
    assert [(frame.path, frame.line) for frame in outcome.failure.stack] == [(main, 6)]
    assert (outcome.reached, outcome.notes) == ({(main, 5)}, ())


STUBBORN = """
    import os, signal, subprocess, sys, time
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if len(sys.argv) == 1:
        helper = subprocess.Popen(["sleep", "60"])
        subprocess.Popen([sys.executable, "main.py", str(helper.pid)], start_new_session=True)
    else:
        with open("pids.tmp", "w") as file:
            print(os.getpid(), os.getppid(), sys.argv[1], file=file)
        os.rename("pids.tmp", "pids")
    time.sleep(60)
    """
DRIVER = """
from pathlib import Path
from autofix.trace.launch import Program, launch
main = Path("main.py").absolute()
launch(Program((__import__("sys").executable, "main.py"), Path()), {main: main.read_bytes() + b"#"})
"""


def any_running(folder):
    pids = ",".join((folder.root / "pids").read_text().split())
    states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True)
    return any(not state.startswith("Z") for state in states.stdout.split())


def test_the_time_limit_stops_every_process(folder):
    folder.write("main.py", STUBBORN)
    outcome = folder.run(timeout=3)
    assert (outcome.timed_out, outcome.exit_status, outcome.ok) == (True, None, False)
    eventually(lambda: not any_running(folder))


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_autofix(folder, tmp_path, blow):
    text = folder.write("main.py", STUBBORN).read_bytes()
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + DRIVER
    with subprocess.Popen([sys.executable, "-c", code], cwd=folder.root, env=environment) as driver:
        eventually((folder.root / "pids").exists)
        assert any_running(folder)
        driver.send_signal(blow)
    eventually(lambda: not any_running(folder) and not any(scratch.iterdir()))
    assert (folder.root / "main.py").read_bytes() == text
