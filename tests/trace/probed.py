"""A project folder to launch commands in, and ways to name its lines."""

import sys
import time
from contextlib import contextmanager
from textwrap import dedent

import pytest

from autofix.trace.launch import Mode, Program, launch


class Folder:
    def __init__(self, root):
        self.root = root

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"))
        return path

    def edited(self, name, old, new):
        path = self.root / name
        assert old in path.read_text()
        return {path: path.read_text().replace(old, new).encode()}

    def program(self, *command, steps=None, timeout=120):
        command = command or ("python", "main.py")
        if command[0] == "python":
            command = (sys.executable, *command[1:])
        return Program(command, self.root, steps, timeout)

    def run(self, *command, edits=None, mode=Mode.TRACE, watch=(), **bounds):
        with self.entered():
            return launch(self.program(*command, **bounds), edits or {}, mode, watch=watch)

    @contextmanager
    def entered(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.root)
            patch.setenv("OMP_NUM_THREADS", "1")
            patch.setenv("PATH", sys.executable.rpartition("/")[0], prepend=":")
            patch.delenv("PYTEST_ADDOPTS", raising=False)
            yield

    def files(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}


def source_of(frame):
    return frame.path.read_text().splitlines()[frame.line - 1].strip()


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
