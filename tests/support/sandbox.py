"""A throw-away project in which tests run git and autofix as a user would."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from autofix.cli import main

ROOT = Path(__file__).parents[2]
AUTOFIX = [sys.executable, "-m", "autofix"]


def program(*lines):
    """A file that uses the library of `toy_rules`. Its first given line is line 2."""
    return "".join(f"{line}\n" for line in ("import oldlib", *lines))


BROKEN = program("x = oldlib.old(1)")
MENDED = program("x = oldlib.new(1)")
UNKNOWN = (
    "autofix has no knowledge of `oldlib`; `--python PATH` checks the code against it in that "
    "interpreter's environment."
)


def outside_tool(name):
    """A program or file from `make test-tools`, or on PATH. In CI a missing one is a failure."""
    tools = Path(os.environ.get("AUTOFIX_TEST_TOOLS", ROOT / ".tools"))
    for candidate in (tools / "env" / "bin" / name, tools / name, shutil.which(name)):
        if candidate and os.path.exists(candidate):
            return Path(candidate)
    verdict = pytest.fail if os.environ.get("AUTOFIX_TEST_REQUIRE_TOOLS") else pytest.skip
    return verdict(f"{name} is not installed; see docs/development.md")


class Sandbox:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, name):
        return (self.folder / name).read_bytes().decode("utf-8", "surrogateescape")

    def git(self, *arguments, data=None, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.folder, input=data, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return os.fsdecode(done.stdout)

    def oid(self, name):
        return self.git("rev-parse", name).strip()

    def commit(self, files, message="Change files"):
        if not (self.folder / ".git").exists():
            self.git("init", "-b", "main")
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message)
        return self

    def clone(self, name, *options, source=None):
        copy = Sandbox(self.folder.parent / name)
        copy.git("clone", *options, source or self.folder.as_uri(), ".")
        return copy

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()

    def snapshot(self):
        """Every byte of the working tree and of `.git`, but for objects and refs."""
        growing = {"objects", "refs", "logs", "reftable"}
        return {
            path: (path.read_bytes(), path.stat().st_mode)
            for path in self.folder.rglob("*")
            if path.is_file() and not (".git" in path.parts and growing & set(path.parts))
        }

    def autofix(self, *arguments, status=None, keys=None):
        with contextlib.ExitStack() as stack:
            stack.callback(os.chdir, os.getcwd())
            os.chdir(self.folder)
            result = CliRunner().invoke(main, arguments, input=keys, catch_exceptions=False)
        assert "Traceback" not in result.stderr, result.stderr
        assert status in (None, result.exit_code), result.output
        return result

    def process(self, *arguments):
        """As `autofix`, in a process of its own."""
        command = [*AUTOFIX, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=120)
