"""The strings against which a loop tests the names of parameters."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

from autofix.codemod import Facts, Site

Passes = Callable[[str, str], bool]
_METHODS: dict[str, Passes] = {
    "startswith": lambda text, name: name.startswith(text),
    "endswith": lambda text, name: name.endswith(text),
}


class NameTest(NamedTuple):
    string: Site
    pieces: list[str]
    """Its text, or the texts before and after a value that is put into it."""
    passes: Passes
    """Takes the whole text and a name."""
    is_only_use: bool
    statement: ast.stmt


def name_tests(variable: ast.expr, facts: Facts) -> Iterator[NameTest]:
    for read in facts.defuse.reads_of(facts.site(variable)):
        outer = read.module.parent(read.node)
        passes: Passes
        match outer, outer and read.module.parent(outer):
            case ast.Attribute(_, name), ast.Call(_, [given]) if name in _METHODS:
                passes = _METHODS[name]
            case ast.Compare(given, [ast.In() | ast.NotIn()], [whole]), _ if whole is read.node:
                passes = lambda text, name: text in name  # noqa: E731
            case ast.Compare(_, [ast.In() | ast.NotIn() | ast.Eq() | ast.NotEq()], [given]), _:
                passes = operator.eq
            case _:
                continue
        for source in _strings(read.at(given), facts):
            if found := _pieces(source):
                is_only_use = _is_only_use(source, read.at(given), facts)
                yield NameTest(*found, passes, is_only_use, read.module.statement(read.node))


def is_cut(variable: ast.expr, facts: Facts) -> bool:
    """Whether the code takes a part of the name, whose place may have changed too."""
    for read in facts.defuse.reads_of(facts.site(variable)):
        match read.module.parent(read.node):
            case ast.Attribute(_, "split" | "partition" | "replace" | "removeprefix"):
                return True
            case ast.Subscript(whole) if whole is read.node:
                return True
    return False


def _strings(given: Site, facts: Facts) -> Iterator[Site]:
    for source in facts.instances.sources(given):
        if isinstance(source.node, ast.Tuple | ast.List | ast.Set):
            yield from map(source.at, source.node.elts)
        else:
            yield source


def _pieces(source: Site) -> tuple[Site, list[str]] | None:
    match source.node:
        case ast.Constant(str(text)):
            return source, [text]
        case ast.JoinedStr([ast.Constant(str(start)), ast.FormattedValue()]):
            return source, [start, ""]
        case ast.JoinedStr(
            [ast.Constant(str(start)), ast.FormattedValue(), ast.Constant(str(end))]
        ):
            return source, [start, end]
        case ast.BinOp(ast.Constant(str(text)) as string, ast.Add()):
            return source.at(string), [text, ""]
        case ast.BinOp(ast.Constant(str(text)) as string, ast.Mod()):
            pieces = text.replace("%s", "%d").split("%d")
        case ast.Call(ast.Attribute(ast.Constant(str(text)) as string, "format")):
            pieces = text.split("{}")
        case _:
            return None
    return (source.at(string), pieces) if len(pieces) == 2 else None


def _is_only_use(string: Site, given: Site, facts: Facts) -> bool:
    """Whether the string is written in the test, or in a value that one statement reads."""
    statement = given.module.statement(given.node)
    if string.module.statement(string.node) is statement:
        return True
    match string.module.statement(string.node):
        case ast.Assign([ast.Name()], value):
            reads = facts.readers(string.at(value))
            is_tested = (each.module.statement(each.node) is statement for each in reads)
            return reads.is_complete and all(is_tested)
    return False
