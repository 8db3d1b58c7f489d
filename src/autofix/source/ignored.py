"""Asks git what is ignored, as only git knows every source of patterns, and what is tracked."""

from __future__ import annotations

import os

_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def in_repository(top: str) -> frozenset[str]:
    """The ignored files and folders that are not tracked. None, if git cannot say."""
    return _listed(top, "--exclude-standard")


def in_plain_folder(top: str) -> frozenset[str]:
    """What the `.gitignore` files name, but for the parts of a package.

    A downloaded project has only the files that were tracked, and `data/` or `models/` in its
    patterns was not meant for the subpackage of that name.
    """
    import tempfile

    try:
        with tempfile.TemporaryDirectory(prefix="autofix-") as empty:
            for name in ("objects", "refs"):
                os.mkdir(os.path.join(empty, name))
            with open(os.path.join(empty, "HEAD"), "wb") as head:
                head.write(b"ref: refs/heads/main\n")
            found = _listed(
                top, "--exclude-per-directory=.gitignore", GIT_DIR=empty, GIT_WORK_TREE=top
            )
    except OSError:
        return frozenset()
    return frozenset(path for path in found if not _is_part_of_package(path))


def _is_part_of_package(path: str) -> bool:
    return all(
        os.path.exists(os.path.join(up, "__init__.py")) for up in (path, os.path.dirname(path))
    )


def would_be(top: str, file: str) -> bool:
    """Whether git would ignore a new file."""
    return bool(_git(top, ["check-ignore", "--", file]))


def _listed(top: str, patterns: str, **settings: str) -> frozenset[str]:
    arguments = ["ls-files", "-z", "--others", "--ignored", "--directory", patterns]
    names = _git(top, arguments, **settings).split("\0")[:-1]
    return frozenset(os.path.normpath(os.path.join(top, name)) for name in names)


def _git(top: str, arguments: list[str], **settings: str) -> str:
    """What it prints, and nothing if it fails."""
    import subprocess

    env = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_CEILING_DIRECTORIES": os.path.dirname(top), **settings}
    # A file system monitor is a program that the scanned repository's settings would choose.
    command = ["git", "-C", top, "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return ""
    return os.fsdecode(done.stdout) if done.returncode == 0 else ""
