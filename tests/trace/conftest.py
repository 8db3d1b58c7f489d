import sys

import pytest


@pytest.fixture
def run(box, monkeypatch):
    """`autofix run` on the project's `main.py`, which starts as a fork of this process."""
    from forked_runs import use_forks

    use_forks(monkeypatch)

    def run(*options, status):
        return box.autofix("run", *options, "--", sys.executable, "main.py", status=status)

    return run
