"""Holds the settings of this run, and writes the reports that autofix reads."""

import fcntl
import json
import os
import sys
import time
from contextlib import contextmanager, suppress
from typing import Any, Dict, Iterator, Set

settings: Dict[str, Any] = {}
_noted: Set[str] = set()
_open = open  # The probe later wraps `open`, and its own reports need none of that.


def own_file(suffix: str) -> str:
    return os.path.join(settings["reports"], str(os.getpid()) + suffix)


def emit(event: str, **fields: Any) -> None:
    """Appends an event to the report at once, since the process may be killed at any time."""
    line = json.dumps(dict(fields, event=event, time=time.time())) + "\n"
    with suppress(OSError), _open(own_file(".events"), "a") as file:
        file.write(line)


def flag(state: str) -> None:
    with suppress(OSError):
        _open(own_file("." + state), "a").close()


def register() -> None:
    """Names this process group. The lock shows that the number still belongs to the command."""
    descriptor = os.open(own_file(".group"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    os.write(descriptor, str(os.getpgrp()).encode())


def note(text: str) -> None:
    if text not in _noted:
        _noted.add(text)
        emit("note", text=text)


def note_trouble(error: BaseException) -> None:
    if len(_noted) < 10:
        summary = str(error).partition("\n")[0][:200]
        note(f"The probe missed something: {type(error).__name__}: {summary}")


@contextmanager
def harmless() -> Iterator[None]:
    """Turns an exception of the probe into a note, so that the program does not fail on it."""
    try:
        yield
    except Exception as error:
        note_trouble(error)


def wait_to_be_stopped() -> None:
    """Sleeps until it is killed, because `finally` blocks and exit handlers save checkpoints.

    Exiting would let a shell script go on, and cut off the other ranks in their last step.
    """
    try:
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        flag("stopped")
        time.sleep(600)
    finally:
        os._exit(1)
