"""A command runs only if its Pythons reach their ends, whatever status the shell reports."""

import shlex
import sys

import pytest

from autofix.trace.endings import Python, bad_ends

PYTHON = shlex.quote(sys.executable)
USAGE = "import argparse\nargparse.ArgumentParser().error('no data was given')\n"


def run(box, script, status):
    command = "sh", "-c", script.replace("python", PYTHON)
    return box.autofix(
        "run", "--in-place", "--ignore=environment", "--", *command, status=status
    ).stdout


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (USAGE, "error: no data was given"),
        ("raise SystemExit(2)", "`python main.py` ended with exit status 2"),
        ("exit('no data')", "  no data\n"),
        ("import os; os._exit(3)", "exit status 3"),
        ("import ctypes; ctypes.CDLL(None).exit(4)", "exit status 4"),
        ("import os; os.kill(os.getpid(), 9)", "`python main.py` was killed"),
    ],
)
def test_a_failure_behind_tee(box, code, words):
    shown = run(box.write({"main.py": code}), "python main.py 2>&1 | tee log", status=1)
    assert "still fails" in shown and words in shown


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("python main.py > log 2>&1; echo done", "error: no data was given"),
        ("python -m main | cat; python fine.py", "`python -m main` ended with exit status 2"),
        ("PYTHONPATH=src:$PYTHONPATH python -m inner | cat; python fine.py", "exit status 2"),
        ("python absent.py | cat; python fine.py", "can't open file"),
        ("python launch.py", "`python main.py` ended with exit status 2"),
        ("no-such-program | cat", "no Python was seen to start"),
        ("python wait.py & while [ ! -e up ]; do sleep 0.02; done", "was still running"),
    ],
)
def test_other_ways_to_hide_a_failure(box, script, words):
    launch = "import subprocess, sys\nsubprocess.call([sys.executable, 'main.py'])\n"
    wait = "import time\nopen('up', 'w')\ntime.sleep(60)\n"
    box.write({"main.py": USAGE, "fine.py": "", "launch.py": launch, "wait.py": wait})
    box.write({"src/inner.py": USAGE})
    assert words in run(box, script, status=1)


@pytest.mark.parametrize(
    ("code", "script"),
    [
        ("", "python -c 'raise SystemExit(5)' || python main.py | cat"),
        ("import sys\ntry: sys.exit(2)\nexcept SystemExit: pass", "python main.py | cat"),
        (
            "import os, subprocess, sys, time\n"
            "if sys.argv[1:]: open('up', 'w'), time.sleep(60)\n"
            "helper = subprocess.Popen([sys.executable, 'main.py', 'serve'])\n"
            "while not os.path.exists('up'): time.sleep(0.02)\nhelper.terminate(), helper.wait()",
            "python main.py",
        ),
        ("import os\nos.execvp('true', ['true'])", "python main.py"),
        ("import os\nif not os.fork(): raise SystemExit(2)\nos.wait()", "python main.py"),
        (
            "import multiprocessing as m, time\nif __name__ == '__main__':\n"
            "    m.get_context('spawn').Process(target=time.sleep, args=[60], daemon=True).start()",
            "python main.py",
        ),
    ],
)
def test_a_program_that_ends_well_runs(box, code, script):
    assert "runs, not compared" in run(box.write({"main.py": code}), script, status=0)


def test_a_python_that_is_excused_is_still_named(box):
    shown = run(box.write({"main.py": ""}), "python -c 'exit(5)'; python main.py", status=0)
    assert "ended with exit status 5, and the command went on." in shown


def test_verify_keeps_to_the_commands_status_and_tells_what_it_hides(box):
    box.write({"main.py": USAGE})
    shown = box.autofix("fix", "--in-place", "--verify", f"{PYTHON} main.py | cat", status=0).stdout
    assert "does not show that `python main.py` ended with exit status 2" in shown


def ended(status, at, trained=False, running=False, beside=()):
    return Python(at, ("main.py",), True, "", status, at, running, trained, frozenset(beside))


@pytest.mark.parametrize(
    ("pythons", "was_stopped", "fails"),
    [
        ([ended(1, 1), ended(0, 2, trained=True)], False, False),
        ([ended(2, 1), ended(0, 2, trained=True)], False, True),
        ([ended(0, 1, trained=True), ended(1, 2)], False, True),
        ([ended(None, 1), ended(0, 2, trained=True)], False, True),
        ([ended(None, 1), ended(0, 2, trained=True, beside=[1])], False, False),
        ([ended(None, 1, running=True), ended(0, 2, trained=True)], False, False),
        ([ended(None, 1, trained=True), ended(None, 2, trained=True, running=True)], True, True),
        ([ended(None, 1, trained=True, running=True)] * 2, True, False),
    ],
    ids="question refusal evaluation killed stopped-server server killed-rank step-limit".split(),
)
def test_which_of_several_pythons_count(pythons, was_stopped, fails):
    assert bool(bad_ends(pythons, was_stopped, ran_tests=False)[0]) == fails
