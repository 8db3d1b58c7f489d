"""Keeps what a codemod prints out of the patch or the JSON."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Moves the descriptor too, which workers and the programs that a codemod starts inherit."""
    with ExitStack() as undo:
        _flush()
        with suppress(OSError):
            saved = os.dup(1)
            undo.callback(os.close, saved)
            os.dup2(2, 1)
            undo.callback(os.dup2, saved, 1)
        undo.callback(_flush)
        with redirect_stdout(sys.stderr):
            yield


def _flush() -> None:
    for stream in (sys.stdout, sys.__stdout__):
        if stream and not stream.closed:
            stream.flush()
