"""The scorer of `make revival`, on an invented repository and invented tools."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
BROKEN, RIGHT = "raise ImportError('gone')", "LOSS = 1.5"


def git(folder, *arguments):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", "-C", folder, *author, *arguments], text=True).strip()


def score(folder, source, edit, status, clones="clones"):
    clone, case = folder / "clones/old+model", folder / "set/old+model"
    clone.mkdir(parents=True)
    case.mkdir(parents=True)
    (clone / "train.py").write_text(source)
    git(clone, "init", "-q")
    git(clone, "add", ".")
    git(clone, "commit", "-qm", "Start")
    keys = {"repo": "old/model", "commit": git(clone, "rev-parse", "HEAD"), "oracle": "", "why": ""}
    keys |= {"expect": "keep"} if source == RIGHT else {"expect": "fix", "error": "gone"}
    (case / "repo.toml").write_text("".join(f'{key} = "{keys[key]}"\n' for key in keys))
    (case / "driver.py").write_text(
        "import harness\nharness.say('loss', harness.script('train.py')['LOSS'])"
    )
    (case / "expected.txt").write_text("loss 1.5000\n")
    tool = folder / "tool.py"
    tool.write_text(f"open('train.py', 'w').write({edit!r})\nraise SystemExit({status})")
    options = ["--checkouts", folder / clones, "--autofix", f"'{sys.executable}' '{tool}'"]
    command = [sys.executable, BENCHMARKS / "repositories.py", case, *options, "--stages", "plain"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("source", "edit", "status", "verdict"),
    [
        (BROKEN, RIGHT, 0, "revived"),
        (BROKEN, BROKEN, 1, "named"),
        (BROKEN, BROKEN, 0, "silent"),
        (BROKEN, "LOSS = 1.6", 0, "harm"),
        (BROKEN, RIGHT, 2, "crashed"),
        (RIGHT, RIGHT, 0, "kept"),
        (RIGHT, BROKEN, 1, "harm"),
    ],
)
def test_verdict(tmp_path, source, edit, status, verdict):
    result = score(tmp_path, source, edit, status)
    assert result.stdout.split()[:3] == ["old+model", "plain", verdict], result.stderr
    assert result.returncode == (verdict in ("harm", "crashed"))


def test_a_missing_clone_is_named_and_fails_the_run(tmp_path):
    result = score(tmp_path, BROKEN, RIGHT, 0, clones="elsewhere")
    assert "has no folder old+model" in result.stdout
    assert result.returncode == 1
