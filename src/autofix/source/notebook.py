"""A Jupyter notebook: the program in its JSON, and the way from an edited program back."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from autofix.source import cells, json_text
from autofix.source.differences import spliced
from autofix.source.file import SourceFile, Unreadable

_CELL_TYPES = ("code", "markdown", "raw", "heading")


class Notebook(SourceFile):
    """A source file whose data is the program that `cells` lays out. Raises Unreadable."""

    def __init__(self, path: Path, stored: bytes) -> None:
        self._stored = SourceFile(path, stored)
        self._sources, self.names_python_3 = _read(stored)
        encoded = {n: text.encode("utf-8", "surrogatepass") for n, text in self._sources.items()}
        if any(cells.MARK in source for source in encoded.values()):
            raise Unreadable("a cell holds the noncharacter U+FDD0")
        super().__init__(
            path, cells.join({n: s for n, s in encoded.items() if cells.holds_python(s)})
        )
        self._last_written = self.data, stored
        self._texts: dict[int, json_text.Text] = {}

    @property
    def stored(self) -> SourceFile:
        return self._stored

    def as_stored(self, data: bytes) -> bytes:
        if data == self.data:
            return self._stored.data
        if data != self._last_written[0]:
            old, stored = {cell.number: cell.data for cell in self.cells}, self._stored.data
            edited = (cell for cell in cells.split(data) if cell.data != old[cell.number])
            changes = (self.stored_change(cell.number, cell.data) for cell in edited)
            self._last_written = data, spliced(stored, changes, 0, len(stored))
        return self._last_written[1]

    def stored_change(self, cell: int | None, data: bytes) -> tuple[int, int, bytes]:
        assert cell is not None
        new = data.removesuffix(self.newline.encode()).decode("utf-8", "surrogatepass")
        start, end, raw = self._text(cell).edit(self._sources[cell], new, self._escapes_non_ascii)
        return start, end, raw.encode("latin-1")

    @cached_property
    def _escapes_non_ascii(self) -> bool:
        return self._stored.data.isascii() and b"\\u" in self._stored.data

    def stored_position(self, cell: int | None, line: int, column: int) -> tuple[int, int]:
        if cell is None:
            return 1, 1
        before = self.cell(cell).text[: self.cell(cell).line_start(line) + column - 1]
        # A lone surrogate is one character in the JSON, and three stray bytes in the program.
        index = len(before.encode("utf-8", "surrogateescape").decode("utf-8", "surrogatepass"))
        spans = self._text(cell).characters
        is_inside = index < len(spans)
        return self._stored.line_and_column(spans[index][0] if is_inside else spans[-1][1])

    def _text(self, number: int) -> json_text.Text:
        if number not in self._texts:
            raw, key, starts = self._layout
            start = json_text.member(raw, starts[number - 1], key)
            self._texts[number] = json_text.Text.at(raw, start)
        return self._texts[number]

    @cached_property
    def _layout(self) -> tuple[str, str, list[int]]:
        """The JSON, the key of a cell's source, and where each cell starts."""
        raw = self._stored.data.decode("latin-1")
        top = raw.index("{")
        try:
            key, holders = "source", [json_text.member(raw, top, "cells")]
        except IndexError:
            sheets = json_text.items(raw, json_text.member(raw, top, "worksheets"))
            key, holders = "input", [json_text.member(raw, at, "cells") for at, _ in sheets]
        return raw, key, [at for holder in holders for at, _ in json_text.items(raw, holder)]


def _read(stored: bytes) -> tuple[dict[int, str], bool]:
    """Returns the source of each code cell by number, and whether the kernel is Python 3."""
    if not stored.strip():
        return {}, False
    try:
        document = json.loads(stored.decode("utf-8-sig"), strict=False)
    except (ValueError, RecursionError) as problem:
        if stored.startswith(b"version https://git-lfs"):
            raise Unreadable("a Git LFS pointer; run `git lfs pull` first") from problem
        raise Unreadable(f"not valid JSON: {problem}") from problem
    except MemoryError as problem:
        raise Unreadable("too large for the memory at hand") from problem
    try:
        sources = _sources(document) if _language(document).startswith("python") else {}
        is_python_3 = _names_python_3(document.get("metadata") or {})
    except (KeyError, TypeError, AttributeError) as problem:
        raise Unreadable("not a notebook in format 3 or 4") from problem
    return {n: source for n, source in sources.items() if source.strip()}, is_python_3


def _sources(document: Any) -> dict[int, str]:
    key, holders = (
        ("source", [document]) if "cells" in document else ("input", document["worksheets"])
    )
    if not all(isinstance(each, list) for each in (holders, *(h["cells"] for h in holders))):
        raise TypeError
    found = {}
    for number, cell in enumerate((cell for holder in holders for cell in holder["cells"]), 1):
        if cell["cell_type"] not in _CELL_TYPES and cell.get("outputs") is not None:
            raise Unreadable(f"cell {number} has outputs, but the type {cell['cell_type']!r}")
        if cell["cell_type"] == "code" and _is_python_cell(cell):
            if not isinstance(source := cell.get(key) or "", str | list):
                raise TypeError
            found[number] = "".join(source)
    return found


def _language(document: Any) -> str:
    metadata = document.get("metadata") or {}
    named = (metadata.get("language_info") or {}).get("name")
    named = named or (metadata.get("kernelspec") or {}).get("language") or "python"
    return str(named).lower().removeprefix("i")


def _names_python_3(metadata: Any) -> bool:
    version = (metadata.get("language_info") or {}).get("version")
    kernel = (metadata.get("kernelspec") or {}).get("name")
    return str(version).startswith("3") if version else kernel == "python3"


def _is_python_cell(cell: Any) -> bool:
    """Whether a cell is Python. VS Code lets each have a language of its own."""
    editor = (cell.get("metadata") or {}).get("vscode")
    return not isinstance(editor, dict) or editor.get("languageId", "python") == "python"
