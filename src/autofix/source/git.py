"""Runs the git commands that only read a scanned repository."""

from __future__ import annotations

import os

_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def ask_git(top: str, arguments: list[str]) -> str:
    """Returns what git prints, and nothing if it fails."""
    import subprocess

    env = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_CEILING_DIRECTORIES": os.path.dirname(top)}
    env |= {"GIT_ALLOW_PROTOCOL": ""}  # A partial clone would fetch what it lacks.
    # A file system monitor is a program that the scanned repository's settings would choose.
    command = ["git", "-C", top, "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return ""
    return os.fsdecode(done.stdout) if done.returncode == 0 else ""
