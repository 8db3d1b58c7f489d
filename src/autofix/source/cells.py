"""A notebook's code as one program: its cells in order, each under a line that gives its number."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from autofix.source.cell_magics import Destination, destination, is_python, keeps_names
from autofix.source.magics import is_indented, magics, without_magics
from autofix.source.new_syntax import parse_any_release, soundness
from autofix.source.parsing import Unreadable, check_depth

MARK = "#\ufdd0 cell ".encode()
"""No text holds this noncharacter, so no cell can pass for two."""
_HEADING = re.compile(re.escape(MARK) + rb"(\d+)(\r?\n)")
_LINE_END = re.compile(rb"\r?\n")


@dataclass(frozen=True)
class Cell:
    number: int
    """Counts all cells from 1, those with text too."""
    line: int
    """The program's line for the cell's first."""
    start: int
    """The program's byte offset for the cell's first."""
    data: bytes
    """The source, and one more line end."""
    newline: bytes

    @cached_property
    def python(self) -> bytes:
        return without_magics(self.data)

    @cached_property
    def destination(self) -> Destination | None:
        return destination(self.data)

    @cached_property
    def keeps_names(self) -> bool:
        return keeps_names(self.data)

    @cached_property
    def _line_lengths(self) -> list[int]:
        return [len(line.decode("utf-8", "surrogateescape")) for line in self.data.splitlines()]

    def position(self, line: int, column: int) -> tuple[int, int]:
        """Returns the place in the cell that is nearest to one in the program."""
        inside = max((1, 1), (line - self.line + 1, column))
        return min(inside, (len(self._line_lengths), self._line_lengths[-1] + 1))

    def parse(self) -> list[ast.stmt]:
        """Parses the cell. Nodes count lines in the program, and errors in the cell."""
        try:
            body = ast.increment_lineno(parse_any_release(self._code), self.line - 2).body
        except SyntaxError as problem:
            problem.lineno = max(1, (problem.lineno or 0) - 1)
            raise
        if is_indented(self.python) and isinstance(body[0], ast.If):
            return [*body[0].body, *body[0].orelse, *body[1:]]
        return body

    def soundness(self) -> int:
        return soundness(self._code, allows_await=True)

    def has_magics_of(self, other: Cell) -> bool:
        return magics(self.data) == magics(other.data)

    @property
    def _code(self) -> str:
        heading = "if 1:\n" if is_indented(self.python) else "\n"
        return heading + self.python.decode("utf-8", "replace")


def holds_python(source: bytes) -> bool:
    """The text below an unknown cell magic is taken for Python if it parses."""
    known = is_python(source)
    return Cell(0, 2, 0, source + b"\n", b"\n").soundness() > 0 if known is None else known


def join(sources: Mapping[int, bytes]) -> bytes:
    first_end = next(filter(None, map(_LINE_END.search, sources.values())), None)
    end = first_end[0] if first_end else b"\n"
    return b"".join(b"%s%d%s%s%s" % (MARK, n, end, s, end) for n, s in sources.items())


def split(program: bytes) -> list[Cell]:
    headings, cells, line = list(_HEADING.finditer(program)), [], 2
    ends = [*(heading.start() for heading in headings[1:]), len(program)]
    for heading, end in zip(headings, ends, strict=False):
        data = program[heading.end() : end]
        cells.append(Cell(int(heading[1]), line, heading.end(), data, heading[2]))
        line += len(data.splitlines()) + 1
    return cells


def parse_cells(
    cells: list[Cell], line_starts: Sequence[int]
) -> tuple[ast.Module, dict[Cell, SyntaxError | Unreadable]]:
    """Returns the cells that parse as one module, and the error of each other cell."""
    body, faults = [], dict[Cell, SyntaxError | Unreadable]()
    for cell in cells:
        try:
            check_depth(ast.Module(statements := cell.parse(), []), line_starts)
            body += statements
        except (SyntaxError, Unreadable) as problem:
            faults[cell] = problem.with_traceback(None)
    return ast.Module(body, []), faults


def is_sound_edit(before: list[Cell], after: list[Cell]) -> bool:
    return [cell.number for cell in before] == [cell.number for cell in after] and all(
        old.data == new.data
        or (new.has_magics_of(old) and new.soundness() >= (old.soundness() or 1))
        for old, new in zip(before, after, strict=True)
    )
