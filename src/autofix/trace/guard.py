"""Stops a command's processes when autofix says so, or dies. It is a script of its own.

It reads the command's process group from stdin and waits for the end of input. Unless the last
word was `done`, autofix is gone, and the scratch folder is removed too.
"""

import fcntl
import os
import shutil
import signal
import sys
from contextlib import suppress


def _kill(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _kill_registered(reports: str) -> None:
    """Launchers such as torchrun give each worker a group of its own."""
    for name in os.listdir(reports):
        if name.endswith(".group"):
            with open(os.path.join(reports, name)) as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:  # Its process is alive.
                    if group := file.read():
                        _kill(int(group))


def main(scratch: str) -> None:
    words = sys.stdin.read().split()
    # SIGKILL, because training scripts answer gentler signals by saving a checkpoint.
    if words and words[0].isdigit():
        _kill(int(words[0]))
    _kill_registered(os.path.join(scratch, "reports"))
    if words[-1:] != ["done"]:
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
