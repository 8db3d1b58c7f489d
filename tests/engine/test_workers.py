"""Workers, the prefilter and the cache save time, and a crash costs one file."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from autofix import Settings, plan
from autofix.engine import checks
from sandbox import BROKEN, MENDED, ROOT, program

DEADLY = """
import ast, os, signal, time
from autofix.codemod import rule

@rule("deadly", on=ast.Attribute, triggers=["segfault", "leave", "linger"], doc="Dies.")
def check(node, facts):
    if node.attr == "segfault":
        os.kill(os.getpid(), signal.SIGKILL)
    if node.attr == "linger":
        open("worker.new", "w").write(str(os.getpid()))
        os.rename("worker.new", "worker")
        while True:
            time.sleep(1)
    os._exit(3)
"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """One program of every rule, and what a plain run makes of them all."""
    tree = tmp_path_factory.mktemp("corpus")
    for rule in sorted((ROOT / "tests" / "fixtures").glob("*/")):
        for sample in sorted([*rule.glob("*.before*"), *rule.glob("*.report*")])[:1]:
            copy = shutil.copytree if sample.is_dir() else shutil.copy
            copy(sample, tree / (rule.name.replace("-", "_") + ("" if sample.is_dir() else ".py")))
    expected = plan(tree, Settings(jobs=1, cache=False))
    assert len({finding.rule for finding in expected.findings}) > 50
    return tree, expected


def test_the_prefilter_changes_no_result(corpus, monkeypatch):
    tree, expected = corpus
    selected = checks.selected_rules
    monkeypatch.setattr(
        checks,
        "selected_rules",
        lambda settings: [replace(r, triggers=(), needs_word=None) for r in selected(settings)],
    )
    found = plan(tree, Settings(jobs=1, cache=False))
    assert (found.findings, found.skipped) == (expected.findings, expected.skipped)


def test_workers_and_the_cache_change_no_result(corpus):
    tree, expected = corpus
    for _cold_then_warm in range(2):
        found = plan(tree, Settings(jobs=3))
        assert (found, found.changes) == (expected, expected.changes)


def test_workers_need_not_be_forks(box, monkeypatch):
    box.write({f"{name}.py": program("x = oldlib.ancient(1)") for name in "abc"})
    monkeypatch.setattr(checks, "_can_fork", lambda: False)
    assert [c.after.decode() for c in plan(".", Settings(jobs=2)).changes] == [MENDED] * 3


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_dead_worker_costs_one_file(box, jobs):
    box.write({"a.py": BROKEN, "b.py": "x.segfault\n", "c.py": "x.leave\n", "d.py": BROKEN})
    box.write({"../deadly.py": DEADLY})
    options = "--codemod", "../deadly.py", "--jobs", jobs
    skipped = json.loads(box.process("check", "--format", "json", *options).stdout)["skipped"]
    assert [each["path"] for each in skipped] == ["b.py", "c.py"]
    assert "signal 9" in skipped[0]["reason"] and "status 3" in skipped[1]["reason"]
    assert box.process("fix", "--in-place", *options).returncode == 1
    assert box.read("a.py") == box.read("d.py") == MENDED


@pytest.mark.parametrize("can_fork", [True, False])
def test_no_busy_worker_outlives_a_killed_run(box, can_fork):
    box.write({"a.py": "x.linger\n", "b.py": BROKEN, "../deadly.py": DEADLY})
    start = f"import autofix.cli, autofix.engine.checks as c; c._can_fork = lambda: {can_fork}"
    command = [sys.executable, "-c", f"{start}; autofix.cli.main()", "check", "--jobs", "2"]
    command += ["--codemod", "../deadly.py"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run:
        while not os.path.exists("worker") and run.poll() is None:
            time.sleep(0.02)
        run.kill()
        # The pipe closes when the last process that holds it has ended.
        assert run.communicate(timeout=60)[1] == b""
    assert run.returncode == -signal.SIGKILL


def test_a_daemonic_process_checks_the_files_itself(box, monkeypatch):
    box.write({"a.py": BROKEN, "b.py": BROKEN})
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert [c.after.decode() for c in plan(".", Settings(jobs=2)).changes] == [MENDED] * 2
