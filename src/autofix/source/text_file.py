"""A file that is edited but is not Python, such as a list of requirements."""

from __future__ import annotations

import codecs
from pathlib import Path

from autofix.source.file import SourceFile, Unreadable

_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class TextFile(SourceFile):
    """Its data is UTF-8, with any stray bytes kept. Raises Unreadable."""

    def __init__(self, path: Path, stored: bytes) -> None:
        # PowerShell writes the output of `pip freeze` in UTF-16.
        self._wide = _WIDE.get(stored[:2])
        self._stored = SourceFile(path, stored, "utf-8")
        try:
            data = stored.decode(self._wide).encode() if self._wide else stored
        except UnicodeError as problem:
            raise Unreadable(f"not valid {self._wide}") from problem
        super().__init__(path, data, "utf-8")

    @property
    def stored(self) -> SourceFile:
        return self._stored

    def as_stored(self, data: bytes) -> bytes:
        return data.decode().encode(self._wide) if self._wide else data
