"""Moves what a run wrote out of the way, into that run's own folder."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count


class Aside:
    def __init__(self, folder: str, root: str) -> None:
        self._folder, self._root = folder, root
        self.files = 0

    def move(self, path: str) -> None:
        shutil.move(path, self._place_for(path))

    def copy(self, source: str, path: str) -> None:
        """Keeps the content of `source`, which the run wrote to the file at `path`."""
        place = self._place_for(path)
        try:
            shutil.copyfile(source, place)
        except OSError:
            with suppress(OSError):
                os.unlink(place)
            raise

    def _place_for(self, path: str) -> str:
        """Picks where a file is set aside. A second one at the same path goes to `run-1.2`."""
        is_inside = path.startswith(self._root + os.sep)
        below = path[len(self._root) :] if is_inside else f"{os.sep}outside{path}"
        for number in count(1):
            place = self._folder + (f".{number}" if number > 1 else "") + below
            folder = os.path.dirname(place)
            # A link that was set aside could lead anywhere.
            if not os.path.lexists(place) and os.path.realpath(folder) == folder:
                with suppress(FileExistsError, NotADirectoryError):
                    os.makedirs(folder, exist_ok=True)
                    break
        self.files += 1
        return place


@contextmanager
def allowed(path: str, access: int) -> Iterator[None]:
    """Gives the owner these rights for a while, as the run may have taken them away."""
    if os.access(path, access):
        yield
        return
    mode = os.stat(path).st_mode
    os.chmod(path, mode | access << 6)
    try:
        yield
    finally:
        os.chmod(path, mode)
