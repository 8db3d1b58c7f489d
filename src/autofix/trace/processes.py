"""Runs a command within its bounds, and leaves none of its processes behind."""

from __future__ import annotations

import codecs
import os
import select
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from autofix.errors import AutofixError

_TAIL = 32_000
_POLL = 0.02
# How long the first process at the step limit waits for the other ranks.
_GRACE = 15.0


@dataclass(frozen=True)
class Ending:
    exit_status: int | None
    stopped_at_limit: bool
    output: str
    ended: frozenset[int]
    """The ids of the Python processes that had gone before autofix killed the rest."""


class _Output:
    def __init__(self, descriptor: int, echo: Callable[[str], None] | None) -> None:
        self.tail = ""
        self._open = [descriptor]
        self._echo = echo
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def read(self, wait: float) -> bool:
        if not select.select(self._open, [], [], wait)[0]:
            return False
        data = os.read(self._open[0], 1 << 16)
        if not data:
            self._open.clear()
        text = self._decoder.decode(data, final=not data)
        self.tail = (self.tail + text)[-_TAIL:]
        if text and self._echo:
            self._echo(text)
        return bool(data)


def supervise(
    command: Sequence[str],
    environment: Mapping[str, str],
    scratch: Path,
    timeout: float | None,
    echo: Callable[[str], None] | None,
    held: Sequence[int] = (),
) -> Ending:
    """Runs the command. The `held` descriptors stay open until it stops, even if autofix dies."""
    script = str(Path(__file__).with_name("guard.py"))
    with subprocess.Popen(
        [sys.executable, "-I", "-S", script, str(scratch)],
        stdin=subprocess.PIPE,
        bufsize=0,
        pass_fds=held,
        start_new_session=True,
    ) as guard:
        assert guard.stdin
        with _start(command, environment) as process:
            assert process.stdout
            output = _Output(process.stdout.fileno(), echo)
            try:
                guard.stdin.write(b"%d " % process.pid)
                status, stopped = _wait(process, output, scratch / "reports", timeout)
                ended = frozenset(filterfalse(_is_alive, _flagged(scratch / "reports", "status")))
            finally:
                with suppress(OSError):
                    guard.stdin.write(b"done")
                guard.stdin.close()
                guard.wait()
                process.kill()
            for _ in range(64):  # Bounded, since a daemon may have got away with the pipe.
                if not output.read(0):
                    break
    return Ending(status, stopped, output.tail, ended)


def _start(command: Sequence[str], environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise AutofixError(f"cannot run {command[0]}: {error.strerror}") from error


def _wait(
    process: subprocess.Popen[bytes], output: _Output, reports: Path, timeout: float | None
) -> tuple[int | None, bool]:
    """The exit status, and whether the step limit ended the run."""
    started = time.monotonic()
    first_stop = None
    while process.poll() is None:
        output.read(_POLL)
        now = time.monotonic()
        if stopped := _flagged(reports, "stopped"):
            first_stop = first_stop or now
            lagging = any(map(_is_alive, _flagged(reports, "training") - stopped))
            if not lagging or now - first_stop > _GRACE:
                return None, True
        elif timeout is not None and now - started > timeout:
            return None, False
    return process.returncode, False


def _flagged(reports: Path, state: str) -> set[int]:
    return {int(path.stem) for path in reports.glob(f"*.{state}")}


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
