"""Workers as forks. To import `multiprocessing` takes longer than to check a changed file."""

from __future__ import annotations

import os
import pickle
import select
import signal
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any


class Pipe:
    """Carries objects both ways. Each side waits for the other's answer before it sends again."""

    def __init__(self, reading: int, writing: int) -> None:
        self._reader, self._writer = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")

    def send(self, message: object) -> None:
        self._writer.write(pickle.dumps(message))
        self._writer.flush()

    def recv(self) -> Any:
        try:
            return pickle.load(self._reader)
        except pickle.UnpicklingError as problem:
            raise EOFError from problem

    def fileno(self) -> int:
        return self._reader.fileno()

    def wait_for_hang_up(self) -> None:
        poll = select.poll()
        poll.register(self._reader, select.POLLHUP)
        poll.poll()

    def close(self) -> None:
        self._reader.close()
        with suppress(OSError):  # It tries once more to send what a dead process did not take.
            self._writer.close()


class Fork:
    def __init__(self, serve: Callable[[Pipe], None], others: Collection[Pipe]) -> None:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        down, up = os.pipe(), os.pipe()
        self.pipe, far_end = Pipe(up[0], down[1]), Pipe(down[0], up[1])
        self._id = os.fork()
        if not self._id:
            try:
                # Only the parent may hold its ends, so that its death ends the workers.
                for pipe in (self.pipe, *others):
                    pipe.close()
                serve(far_end)
            except Exception:
                import traceback

                traceback.print_exc()
            finally:
                os._exit(1)
        far_end.close()

    def stop(self, has_hung_up: bool = False) -> int:
        """The exit status, or minus the signal. That of a process that is dying already stands."""
        try:
            os.kill(self._id, signal.SIGKILL)
            return os.waitstatus_to_exitcode(os.waitpid(self._id, 0)[1])
        except (ProcessLookupError, ChildProcessError):  # The host program ignores SIGCHLD.
            return 1
        finally:
            self.pipe.close()

    @staticmethod
    def wait(pipes: Collection[Pipe]) -> list[Pipe]:
        """Those with an answer, or whose worker is dead."""
        poll = select.poll()
        for pipe in pipes:
            poll.register(pipe, select.POLLIN)
        ready = dict(poll.poll())
        return [pipe for pipe in pipes if pipe.fileno() in ready]
