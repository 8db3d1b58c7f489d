"""One Python file: its bytes, its text, its syntax tree, and positions in each."""

from __future__ import annotations

import ast
import codecs
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from autofix.source import parsing
from autofix.source.cells import Cell, is_sound_edit, parse_cells, split
from autofix.source.encodings import encoding_of, first_stray_byte, with_plain_comments
from autofix.source.magics import Mask, masked, masks_of_script
from autofix.source.new_syntax import parse_any_release, soundness
from autofix.source.parsing import Unreadable as Unreadable
from autofix.source.scanning import blank

# `str.splitlines` breaks at these too, and Python's tokenizer does not.
_OTHER_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
# LibCST takes no surrogates, which stand for stray bytes. Noncharacters and their neighbours do.
HIDE_STRAY_BYTES = {0xDC80 + n: 0x10FF80 + n for n in range(128)}
SHOW_STRAY_BYTES = {stand_in: stray for stray, stand_in in HIDE_STRAY_BYTES.items()}


def is_notebook(path: Path) -> bool:
    return path.name.lower().endswith(".ipynb")


def is_licence(path: Path) -> bool:
    """Whether it is the file that goes with copied code. It is the one new file that is no code."""
    return path.name.startswith("LICENSE-") and path.suffix == ".txt"


class SourceFile:
    """Offsets count characters of `text` unless their name says bytes. Lines count from 1."""

    names_python_3 = False
    """A notebook with such a kernel is not Python 2 because one stale cell is."""

    def __init__(self, path: Path, data: bytes, encoding: str | None = None) -> None:
        self.path = path
        self.faulty_cells: dict[Cell, SyntaxError | Unreadable] = {}
        self.is_exported = False
        """`parse` has found a notebook's export: a script that has `!` or `%` lines."""
        self._encoding = "utf-8" if is_notebook(path) else encoding
        self.data = data
        self._bom = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0

    @cached_property
    def _byte_lines(self) -> list[bytes]:
        # Unlike str.splitlines, this breaks exactly where Python's tokenizer does.
        return self.data[self._bom :].splitlines(keepends=True) or [b""]

    @cached_property
    def encoding(self) -> str:
        """Raises Unreadable if Python refuses the file's declaration."""
        return self._encoding or encoding_of(self.data)

    @cached_property
    def stray_byte(self) -> int | None:
        """The offset of the first byte that is not valid in the file's encoding."""
        return None if self.cells else first_stray_byte(self.data, self.encoding)

    def decode(self, data: bytes) -> str:
        return data.decode(self.encoding, "surrogateescape")

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")

    def with_text(self, text: str) -> SourceFile:
        return SourceFile(self.path, self.data[: self._bom] + self.encode(text), self._encoding)

    @cached_property
    def lines(self) -> list[str]:
        """The lines with their line ends."""
        encoding = self.encoding
        if encoding == "utf-8" and not any(each in self.text for each in _OTHER_BREAKS):
            return self.text.splitlines(keepends=True) or [""]
        return [line.decode(encoding, "surrogateescape") for line in self._byte_lines]

    @cached_property
    def text(self) -> str:
        if self.encoding == "utf-8":
            return self.decode(self.data[self._bom :])
        return "".join(self.lines)

    @cached_property
    def newline(self) -> str:
        first = self.lines[0]
        return first[len(first.rstrip("\r\n")) :] or "\n"

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.lines))]

    @cached_property
    def _byte_starts(self) -> list[int]:
        return list(accumulate(map(len, self._byte_lines), initial=self._bom))

    def parse(self) -> ast.Module:
        """Raises SyntaxError or Unreadable. A notebook's faulty cells go to `faulty_cells`."""
        if self.cells:
            tree, self.faulty_cells = parse_cells(self.cells, self._byte_starts)
            return tree
        try:
            tree = parse_any_release(self._for_the_parser, self.text)
        except SyntaxError:
            if not self.masks:
                raise
            tree, self.is_exported = self.without_magics().parse(), True
        if len(self.data) >= parsing.MOST_LEVELS:
            parsing.check_depth(tree, self._starts)
        return tree

    @property
    def _for_the_parser(self) -> bytes:
        is_stray = self.encoding == "utf-8" and self.stray_byte is not None
        return with_plain_comments(self.data) if is_stray else self.data

    @cached_property
    def masks(self) -> list[Mask]:
        """IPython's syntax in a file that is no notebook."""
        return [] if self.cells else masks_of_script(self.data, self._bom)

    def compiles(self) -> bool:
        """Whether this or a newer Python compiles it, or each of its cells that parses."""
        if self.cells:
            return all(cell.soundness() != 1 for cell in self.cells)
        return self._soundness() >= 2

    def is_sound_edit_of(self, before: SourceFile) -> bool:
        """Whether the file parses, and compiles wherever `before` did."""
        if is_licence(self.path):
            return True
        if before.cells:
            return bool(self.cells) and is_sound_edit(before.cells, self.cells)
        if (level := self._soundness()) < 3 and level < (before._soundness() or 1):
            return False
        magics = (before.data[start:end] for start, end, _ in before.masks)
        return all(line.strip() in self.data for magic in magics for line in magic.splitlines())

    def _soundness(self) -> int:
        try:
            level = soundness(self._for_the_parser, self.text)
            return self.without_magics()._soundness() if not level and self.masks else level
        except Unreadable:
            return 0

    @cached_property
    def cells(self) -> list[Cell]:
        """Empty unless this is the program of a notebook."""
        if not self.data.startswith(b"#") or not is_notebook(self.path):
            return []
        return split(self.data)

    def without_magics(self) -> SourceFile:
        """Blanks what is not Python. Only a parsed source knows its faulty cells."""
        if self.masks:
            return SourceFile(self.path, masked(self.data, self.masks), self._encoding)
        data = bytearray(self.data)
        for cell in self.cells:
            python = blank(cell.data) if cell in self.faulty_cells else cell.python
            data[cell.start : cell.start + len(python)] = python
        return SourceFile(self.path, bytes(data)) if self.cells else self

    def cell_at(self, line: int) -> Cell | None:
        index = bisect_right(self.cells, line + 1, key=lambda cell: cell.line)
        return self.cells[index - 1] if self.cells else None

    def shares_names(self, line: int, with_line: int) -> bool:
        """Whether what one line binds is surely there for a later one. A magic may hide it."""
        cell = self.cell_at(line)
        return not cell or cell.keeps_names or cell is self.cell_at(with_line)

    def cell(self, number: int | None) -> SourceFile:
        """Returns one cell as a file of its own, or for None the whole file."""
        return self._cell_files.get(number, self)

    @cached_property
    def _cell_files(self) -> dict[int | None, SourceFile]:
        return {cell.number: SourceFile(Path(), cell.data, "utf-8") for cell in self.cells}

    def lines_above(self, cell: int | None) -> int:
        index = bisect_right(self.cells, cell or 0, key=lambda each: each.number)
        return self.cells[index - 1].line - 1 if index else 0

    @property
    def stored(self) -> SourceFile:
        """The file as it is on the disk, which for a notebook is not the program."""
        return self

    def as_stored(self, data: bytes) -> bytes:
        """Returns what goes on the disk if `data` takes the place of `self.data`."""
        return data

    def stored_change(self, cell: int | None, data: bytes) -> tuple[int, int, bytes]:
        """Returns the stretch of `stored` that holds a cell, and what it must be to hold `data`."""
        return 0, len(self.data), data

    def stored_position(self, cell: int | None, line: int, column: int) -> tuple[int, int]:
        return line, column

    def line_start(self, line: int) -> int:
        return self._starts[min(line, len(self._starts)) - 1]

    def line_of(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), len(self.lines))

    def lines_of(self, offsets: Iterable[int]) -> list[int]:
        """Returns the lines of these offsets, sorted and each once."""
        if not (wanted := list(offsets)):
            return []
        starts, last = self._starts, len(self.lines)
        return sorted({bisect_right(starts, offset, 0, last) for offset in wanted})

    def indent(self, line: int) -> str:
        text = self.lines[line - 1]
        return text[: len(text) - len(text.lstrip(" \t\f"))].rpartition("\f")[2]

    def offset(self, line: int, utf8_column: int) -> int:
        """Converts an `ast` position, whose columns count UTF-8 bytes in any encoding."""
        text = self.lines[line - 1]
        if not text.isascii():
            before = text.encode("utf-8", "surrogateescape")[:utf8_column]
            utf8_column = len(before.decode("utf-8", "surrogateescape"))
        return self._starts[line - 1] + utf8_column

    def span(self, node: ast.AST) -> tuple[int, int]:
        line, column, end_line, end_column = position(node)
        return self.offset(line, column), self.offset(end_line, end_column)

    def segment(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def byte_offset(self, offset: int) -> int:
        line = self.line_of(offset)
        before = self.lines[line - 1][: offset - self._starts[line - 1]]
        return self._byte_starts[line - 1] + len(self.encode(before))

    def byte_line(self, byte_offset: int) -> int:
        return max(1, min(bisect_right(self._byte_starts, byte_offset), len(self._byte_lines)))

    def byte_line_start(self, line: int) -> int:
        return self._byte_starts[min(line, len(self._byte_starts)) - 1]

    def line_and_column(self, byte_offset: int) -> tuple[int, int]:
        """Returns the line and the column in characters, both counted from 1."""
        line = self.byte_line(byte_offset)
        return line, len(self.decode(self.data[self._byte_starts[line - 1] : byte_offset])) + 1


def position(node: ast.AST) -> tuple[int, int, int, int]:
    """Returns the start's line and column, then the end's. A module is at its first character."""
    fields = node.__dict__
    if "lineno" not in fields:
        return 1, 0, 1, 0
    return fields["lineno"], fields["col_offset"], fields["end_lineno"], fields["end_col_offset"]
