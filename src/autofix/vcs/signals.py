"""Lets a short piece of work finish, and tidy up, before Ctrl-C or a `kill` takes effect."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    endings = (getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP"))
    saved = {
        ending: signal.signal(ending, lambda number, _: received.append(number))
        for ending in endings
        if ending and signal.getsignal(ending) not in (None, signal.SIG_IGN)
    }
    try:
        yield
    finally:
        for ending, handler in saved.items():
            signal.signal(ending, handler)
        if received:
            signal.raise_signal(received[0])
