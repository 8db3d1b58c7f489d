"""Whether the code that an earlier edit rests on is still what it was when the edit was made."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from autofix.source.statements import (
    own_children,
    own_parts,
    parsed,
    scope_at,
    statement_spans,
    statements_in,
)

Uses = dict[str, list[str]]
"""For each variable or `.attribute`, the statements that concern it, without their positions."""


class Version:
    """One text of a file. Lines count from 1."""

    def __init__(self, data: bytes) -> None:
        self._data, self._tree = data, parsed(data)

    @cached_property
    def _spans(self) -> dict[int, range]:
        return statement_spans(self._data)

    def context(self, line: int, with_reads: bool) -> object:
        """Returns the statement on the line, and the code that gives its names their values.

        `with_reads` adds all else in the function that uses its variables. It is None for a file
        that is not plain Python 3.
        """
        if self._tree is None or (span := self._spans.get(line)) is None:
            return None
        scope = scope_at(self._tree, line)
        statement = next((it for it in statements_in(scope) if it.lineno == span[0]), None)
        if statement is None or isinstance(statement, ast.Import | ast.ImportFrom):
            return None
        names = {name for part in own_parts(statement) if (name := _name(part, ast.Load))}
        local, outer = _uses(scope, with_reads), self._globals
        lines = self._data.splitlines()[span[0] - 1 : span[-1]]
        return (
            [text.partition(b"autofix:")[2] for text in lines if b"autofix:" in text],
            _dump(statement),
            {name: set(local.get(name) or outer[name]) for name in names},
            {name: self._attributes.get(name) for name in names},
        )

    @cached_property
    def _globals(self) -> Uses:
        assert self._tree
        return _uses(self._tree, with_reads=False)

    @cached_property
    def _attributes(self) -> Uses:
        found: Uses = defaultdict(list)
        for node in ast.walk(self._tree) if self._tree else ():
            if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
                for part in own_parts(node):
                    if isinstance(part, ast.Attribute) and (name := _name(part, ast.Store)):
                        found[name].append(_dump(node))
        return found


def _uses(scope: ast.AST, with_reads: bool) -> Uses:
    found: Uses = defaultdict(list)
    for name, text in _bindings(scope):
        found[name].append(text)
    variables = set(found) - {"self"}
    for statement in statements_in(scope) if with_reads else ():
        for name in {_name(part, ast.Load) for part in own_parts(statement)} & variables:
            if not any(text.startswith(("import", "definition")) for text in found[name]):
                found[name].append(_dump(statement))
    return found


def _bindings(scope: ast.AST) -> Iterator[tuple[str, str]]:
    parameters = ast.walk(scope.args) if isinstance(scope, ast.FunctionDef) else ()
    yield from ((node.arg, "parameter") for node in parameters if isinstance(node, ast.arg))
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, "definition"
    for statement in statements_in(scope):
        for part in own_parts(statement):
            if isinstance(part, ast.alias):
                source = getattr(statement, "module", "")
                name = part.asname or part.name.partition(".")[0]
                yield name, f"import {source} {part.name if part.asname else name}"
            elif isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                yield part.id, _dump(statement)


def _name(node: ast.AST, use: type[ast.expr_context]) -> str:
    if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, use):
        return ""
    return node.id if isinstance(node, ast.Name) else f".{node.attr}"


def _dump(statement: ast.stmt) -> str:
    """Returns a statement's syntax as text. A compound statement counts without its blocks."""
    return " ".join(map(ast.dump, own_children(statement)))
