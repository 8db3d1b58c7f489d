"""Workers as new Pythons, for where a fork is missing or unsafe."""

from __future__ import annotations

import multiprocessing
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import Any


class Spawn:
    def __init__(self, serve: Callable[[Any], None]) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=serve, args=(far_end,))
        with _safe_path():
            self._process.start()
        far_end.close()

    def stop(self, has_hung_up: bool = False) -> int:
        """The exit status, or minus the signal."""
        self._process.join(1 if has_hung_up else 0)
        self._process.kill()
        self._process.join()
        self.pipe.close()
        return self._process.exitcode or 0

    @staticmethod
    def wait(pipes: Collection[Any]) -> list[Any]:
        return wait(list(pipes))


@contextmanager
def _safe_path() -> Iterator[None]:
    """A new Python would import its first modules from the working directory, the scanned one."""
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not was_set:
            del os.environ["PYTHONSAFEPATH"]
