"""Tells without reading a file that it has not changed."""

from __future__ import annotations

import os
import sys

# Some file systems keep times to two seconds, so a write within that may leave them as they are.
_COARSEST_CLOCK_NS = 2_000_000_000
# A time with a fraction comes from a clock that ticks at least this often.
_FINE_CLOCK_NS = 50_000_000


def stamp(path: str | os.PathLike[str]) -> str:
    """Differs after any write, as no program can set the change time back. Windows has none."""
    try:
        status = os.stat(path)
    except NotADirectoryError:  # The file is one that a notebook writes.
        return stamp(os.path.dirname(path))
    except OSError as problem:
        return f"{problem.errno} 0"
    last_change = max(status.st_ctime_ns, status.st_mtime_ns)
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {last_change}"


def is_settled(stamp: str, taken_at_ns: int) -> bool:
    """Whether a write after the stamp was taken is sure to have changed it."""
    if sys.platform == "win32":
        return False
    last_change = int(stamp.rpartition(" ")[2])
    tick = _FINE_CLOCK_NS if last_change % 1_000_000_000 else _COARSEST_CLOCK_NS
    return taken_at_ns - last_change > tick
