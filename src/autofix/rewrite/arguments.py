"""Lays out a call's new arguments like its old ones, with their line breaks and comments."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from autofix.rewrite.layout import CLOSINGS, GAP, bracketed, breaks, read
from autofix.source.file import SourceFile, position

_AFTER_CALLEE = re.compile(rf"{CLOSINGS}({GAP})\(({GAP})")
_KEYWORD = re.compile(rf"([^\s=#\\*]*)({GAP}(?:=|\*\*){GAP})")
_STAR = re.compile(rf"()((?:\*{GAP})?)")
_AFTER_VALUE = re.compile(rf"{CLOSINGS}((?:{GAP},)?)({GAP})")


class Argument(NamedTuple):
    value: str
    keyword: str = ""
    sign: str = ""
    """The `=`, `*` or `**` before the value, with its spaces."""
    slot: int | None = None
    """The index of the old argument whose place in the layout it takes."""


class WrittenCall:
    """The text of a call, cut into its callee, its arguments and what stands between them."""

    def __init__(self, source: SourceFile, call: ast.Call) -> None:
        text, (start, end) = source.text, source.span(call)
        found = read(_AFTER_CALLEE, text, source.span(call.func)[1], end)
        self.callee, self.after_callee = text[start : found.start(1)], found[1]
        self.arguments: list[Argument] = []
        self.values: list[ast.expr] = []
        self._newline, self._opening = source.newline, found[2]
        self._bare_generator: str | None = None
        self._commas: list[str] = []
        self._gaps: list[str] = []
        nodes: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        for slot, node in enumerate(sorted(nodes, key=position)):
            value = node.value if isinstance(node, ast.keyword) else node
            before = read(_STAR if value is node else _KEYWORD, text, found.end(), end)
            last = value
            # A lone generator shares its brackets with the call.
            if isinstance(value, ast.GeneratorExp) and source.span(value)[1] == end:
                last = [value.generators[-1].iter, *value.generators[-1].ifs][-1]
            found = read(_AFTER_VALUE, text, source.span(last)[1], end - 1)
            written = text[before.end() : found.start(1)]
            self._bare_generator = None if last is value else written
            self.arguments.append(Argument(written, before[1], before[2], slot))
            self.values.append(value)
            self._commas.append(found[1])
            self._gaps.append(found[2])

    @property
    def has_one_argument_a_line(self) -> bool:
        return all(map(breaks, (self._opening, *self._gaps[:-1])))

    def listed(self, new: list[Argument]) -> str:
        """Returns the brackets with the new arguments in them."""
        if not (new and self.arguments):
            separators = [", " if each is not new[-1] else "" for each in new]
        elif [each.slot for each in new] == list(range(len(self.arguments))):
            separators = [comma + gap for comma, gap in zip(self._commas, self._gaps, strict=True)]
        else:
            separators = [self._separator(new, index) for index in range(len(new))]
        parts = [self._opening] if new else []
        for each, separator in zip(new, separators, strict=True):
            needs_brackets = len(new) > 1 and each.value == self._bare_generator
            parts += [each.keyword, each.sign, bracketed(each.value, needs_brackets), separator]
        return f"({''.join(parts)})"

    def _separator(self, new: list[Argument], index: int) -> str:
        slot, (*inner, closing) = new[index].slot, self._gaps
        if index == len(new) - 1:
            return "," * bool(self._commas[-1]) + self._with_comment_of(slot, closing)
        if slot is None or slot == len(inner):
            gap = " "
            if inner and all(map(breaks, inner)):
                gap = inner[-1]
            elif not inner and self._commas[-1] and breaks(self._opening):
                gap = self._opening
        else:
            # A line break that followed a removed argument passes to the one before it.
            gap = next(filter(breaks, inner[slot : new[index + 1].slot or slot]), inner[slot])
        return "," + self._with_comment_of(slot, gap)

    def _with_comment_of(self, slot: int | None, gap: str) -> str:
        """Returns `gap`, with the comments that follow an old argument instead of its own."""
        if not breaks(gap):
            return gap
        own = "" if slot is None else self._gaps[slot]
        indent = gap[len(gap.rstrip(" \t\f")) :]
        return (own.rstrip(" \t\f") if breaks(own) else self._newline) + indent


def new_argument(keyword: str, value: str, slot: int | None = None) -> Argument:
    return Argument(value, keyword, "=" if keyword else "", slot)
