"""What differs on Windows, as far as another system can show it."""

import os
import sys
from types import SimpleNamespace

import click
import pytest

from autofix.cli import main
from autofix.engine.cache.stamps import is_settled
from autofix.report.words import for_the_shell
from sandbox import BROKEN, MENDED


def test_a_pattern_after_exclude_is_not_expanded(box, monkeypatch):
    box.write(dict.fromkeys(["own.py", "vendor/a.py", "vendor/b.py"], BROKEN))
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["autofix", "fix", "--in-place", "--exclude", "vendor/*"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert (box.read("own.py"), box.read("vendor/b.py")) == (MENDED, BROKEN)


def test_a_pattern_among_the_paths_is_expanded_unless_a_file_has_that_name(box):
    box.write(dict.fromkeys(["a1.py", "a2.py", "b1.py", "b[1].py"], BROKEN))
    box.autofix("fix", "--in-place", "a*.py", "b[1].py", status=0)
    assert [path.name for path in box.folder.iterdir() if "old(" in path.read_text()] == ["b1.py"]
    assert "'c*.py' does not exist" in box.autofix("check", "c*.py", status=2).stderr


def test_commands_are_quoted_for_cmd_and_times_prove_nothing(monkeypatch):
    assert is_settled("1 1 1 1", 10**10)
    monkeypatch.setattr(sys, "platform", "win32")
    assert for_the_shell(["git", "-C", "my code", "merge"]) == 'git -C "my code" merge'
    assert for_the_shell(["python", "r&d.py", "r & d.py"]) == 'python "r&d.py" "r & d.py"'
    assert not is_settled("1 1 1 1", 10**10)
