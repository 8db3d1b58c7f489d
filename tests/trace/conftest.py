import sys

import pytest


@pytest.fixture
def run(box, monkeypatch):
    """`autofix run` on the project's `main.py`, which starts as a fork of this process."""
    from forked_runs import use_forks

    use_forks(monkeypatch)

    def run(*options, status, environment=False):
        if not environment:  # Those rules would import torch once more in each test.
            options = ("--ignore=environment", *options)
        return box.autofix("run", *options, "--", sys.executable, "main.py", status=status)

    return run
