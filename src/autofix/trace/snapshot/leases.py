"""Copies a file at the moment when any program opens it for writing.

Linux holds that program back until the owner of a read lease on the file gives the lease up. A
lease needs no privilege, but only the file's owner gets one, and not on every file system.
"""

from __future__ import annotations

import fcntl
import os
import resource
import signal
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress

from autofix.trace.probe.store import Store

SURELY_IN_TIME = 1 << 30
"""Even a slow disk copies this much before the kernel stops waiting."""
_SPARE_DESCRIPTORS = 100
_MOST_DESCRIPTORS = 200_000


class Leases:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys: dict[int, str] = {}
        self.held: set[str] = set()
        """The keys of the files that nothing has opened for writing."""

    def take(self, keys: Iterable[str]) -> None:
        """Leases as many of the linked files as the limit on open files allows."""
        if sys.platform != "linux":
            return
        ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (ceiling, ceiling))
        # Real-time signals queue up, and SIGIO comes if their queue is full.
        notices = {signal.SIGRTMIN, signal.SIGIO}
        signal.pthread_sigmask(signal.SIG_BLOCK, notices)
        for key in keys:
            if len(self.held) >= min(ceiling - _SPARE_DESCRIPTORS, _MOST_DESCRIPTORS):
                break
            with suppress(OSError):
                self._lease(key)
        threading.Thread(target=self._serve, args=(notices,), daemon=True).start()

    def _lease(self, key: str) -> None:
        descriptor = os.open(self._store.link_of(key), os.O_RDONLY | os.O_NONBLOCK)
        try:
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGRTMIN)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError:
            os.close(descriptor)
            raise
        self._keys[descriptor] = key
        self.held.add(key)

    def _serve(self, notices: set[signal.Signals]) -> None:
        while True:
            # Python has no `si_fd`. On 64-bit systems `si_status` is the same word.
            named = signal.sigwaitinfo(notices).si_status
            is_named = named in self._keys and _is_wanted(named)
            for descriptor in [named] if is_named else filter(_is_wanted, list(self._keys)):
                self._give_up(descriptor)

    def _give_up(self, descriptor: int) -> None:
        key, store = self._keys.pop(descriptor), self._store
        with suppress(OSError), store.locked():
            is_new = not os.path.exists(store.copy_of(key))
            store.copy(key, store.link_of(key))
            try:
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            except OSError:
                # The kernel has stopped waiting, so the writer may have spoilt the copy.
                if is_new:
                    os.unlink(store.copy_of(key))
        self.held.discard(key)
        os.close(descriptor)


def _is_wanted(descriptor: int) -> bool:
    return fcntl.fcntl(descriptor, fcntl.F_GETLEASE) == fcntl.F_UNLCK
