"""Stops a command's processes when autofix says so, or dies. It is a script of its own.

It reads the command's process group from stdin and waits for the end of input. Unless the last
word was `done`, autofix is gone, and the scratch folder is removed too.
"""

import fcntl
import glob
import os
import shutil
import signal
import sys
from contextlib import suppress


def _kill(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _kill_registered(reports: str) -> None:
    """Kills the process groups that registered, as each worker of torchrun has its own."""
    for name in os.listdir(reports):
        if name.endswith(".group"):
            with open(os.path.join(reports, name)) as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:  # Its process is alive.
                    if group := file.read():
                        _kill(int(group))


def _kill_strays(scratch: str) -> None:
    """Kills the processes that left their group but have the probe in their environment."""
    for file in glob.glob("/proc/[0-9]*/environ"):
        with suppress(OSError), open(file, "rb") as environment:
            if os.fsencode(os.path.join(scratch, "boot")) in environment.read():
                os.kill(int(file.split("/")[2]), signal.SIGKILL)


def main(scratch: str) -> None:
    # A scheduler sends these to every process of a job, and this one still has work to do.
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.SIG_IGN)
    words = sys.stdin.read().split()
    # SIGKILL, because training scripts answer gentler signals by saving a checkpoint.
    if words and words[0].isdigit():
        _kill(int(words[0]))
    _kill_registered(os.path.join(scratch, "reports"))
    _kill_strays(scratch)
    if words[-1:] != ["done"]:
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
