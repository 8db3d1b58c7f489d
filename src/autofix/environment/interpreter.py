"""Finds the interpreter that the user means, and talks to one process of it."""

from __future__ import annotations

import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from autofix.errors import AutofixError

PATIENCE_SECONDS = 30.0
"""A library that imports no further module for this long is taken to hang."""
_LONGEST_ANSWER = 10
"""No answer may take longer than this many times the patience."""
_BOOT = Path(__file__).parent / "probe" / "boot.py"
_IN_A_FOLDER = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe", "python")
_UNSET = ("PYTHONINSPECT", "PYTHONSTARTUP", "PYTHONWARNINGS", "PYTHONOPTIMIZE")


def locate(python: str | os.PathLike[str]) -> str:
    """Takes a file, an environment's folder or a command. A link stays, as it selects the venv."""
    given = os.path.expanduser(os.fspath(python))
    inside = (os.path.join(given, name) for name in _IN_A_FOLDER if os.path.isdir(given))
    candidates = [*inside, shutil.which(given), given]
    if found := next((each for each in candidates if each and os.path.isfile(each)), None):
        return os.path.abspath(found)
    problem = "is a folder without bin/python" if os.path.isdir(given) else "does not exist"
    raise AutofixError(f"--python {given or repr(given)} {problem}")


class Lost(Exception):
    """The process has ended, or has been ended, without an answer."""

    def __init__(self, reason: str, reading: str = "", is_fault: bool = False) -> None:
        self.reason = reason
        self.reading = reading
        """The name for which it was running a library's code."""
        self.is_fault = is_fault
        """The same would happen to a program."""


class Probe:
    """One process of the interpreter, in an empty folder."""

    def __init__(self, python: str, roots: Sequence[Path], own: Collection[str] = ()) -> None:
        """It imports nothing under `roots`, and none of the top-level modules in `own`."""
        self.files: set[str] = set()
        """The files and folders that its imports have read."""
        self._folder = tempfile.mkdtemp(prefix="autofix-")
        self._unread, self._owner = b"", os.getpid()
        try:
            # With -S, no .pth file or sitecustomize runs before the probe has fenced the project.
            self._process = subprocess.Popen(
                [python, "-S", str(_BOOT)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                env=_variables(roots),
                start_new_session=True,
            )
        except OSError as problem:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise Lost(f"it cannot be started ({problem.strerror})") from None
        # It goes to the folder by itself, since a shim such as pyenv's chooses by where it starts.
        fence = {"roots": [*map(str, roots)], "own": [*own]}
        self._send({**fence, "folder": self._folder, "patience": PATIENCE_SECONDS})

    def ask(self, *question: str) -> Any:
        """Raises Lost."""
        self._send(question)
        deadline, reading = time.monotonic() + _LONGEST_ANSWER * PATIENCE_SECONDS, ""
        while (line := self._line(deadline)) and not line.startswith(b"Timeout"):
            match _decoded(line):
                case {"answer": answer, "files": files}:
                    self.files.update(files)
                    return answer
                case {"reading": str(name)}:
                    reading = name
                case {"too_old": version}:
                    raise Lost(f"it is Python {version}, and 3.6 or later is needed")
        if line or time.monotonic() >= deadline:
            raise Lost(f"it hangs for more than {PATIENCE_SECONDS:g} seconds", reading)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        status = self._process.returncode
        if status is None or status == -9:
            raise Lost("its process was killed", reading)
        ending = f"exits with status {status}" if status >= 0 else f"crashes ({_signal(-status)})"
        raise Lost(f"the interpreter {ending}", reading, is_fault=True)

    def close(self) -> None:
        """Ends the process, and those that libraries have started."""
        if os.getpid() != self._owner:
            return
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(self._process.pid, signal.SIGKILL)
        with self._process:
            self._process.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(json.dumps(message).encode() + b"\n")

    def _line(self, deadline: float) -> bytes:
        """It is empty if the process has ended, or the time is up."""
        output = self._process.stdout
        assert output
        while b"\n" not in self._unread and time.monotonic() < deadline:
            # A child of the process may hold the pipe open. Windows cannot wait for a pipe.
            has_ended = self._process.poll() is not None
            if os.name == "nt" or select.select([output], [], [], 0.1)[0]:
                if not (data := output.read(1 << 16)):
                    break
                self._unread += data
            elif has_ended:
                break
        line, ending, self._unread = self._unread.partition(b"\n")
        return line + ending if ending and time.monotonic() < deadline else b""


def objection_to(python: str, roots: Sequence[Path]) -> str:
    """Says why an interpreter cannot be asked, or else nothing."""
    try:
        survey(python, roots)
    except Lost as lost:
        return lost.reason
    return ""


def survey(python: str, roots: Sequence[Path]) -> dict[str, Any]:
    """Asks for the version, the platform and the path. Raises Lost."""
    try:
        with closing(Probe(python, roots)) as probe:
            return dict(probe.ask("survey"))
    except Lost as lost:
        raise Lost("it does not answer as a Python does") if lost.is_fault else lost from None


def _variables(roots: Sequence[Path]) -> dict[str, str]:
    """The user's variables, without the entries of `PYTHONPATH` that lead into the project."""
    found = {name: value for name, value in os.environ.items() if name not in _UNSET}
    entries = [
        Path(each).resolve() for each in found.pop("PYTHONPATH", "").split(os.pathsep) if each
    ]
    kept = [
        str(entry)
        for entry in entries
        if entry.name == "site-packages" or not any(map(entry.is_relative_to, roots))
    ]
    return found | ({"PYTHONPATH": os.pathsep.join(kept)} if kept else {})


def _decoded(line: bytes) -> object:
    try:
        return json.loads(line)
    except ValueError:
        return None


def _signal(number: int) -> str:
    return signal.strsignal(number) or f"signal {number}"
