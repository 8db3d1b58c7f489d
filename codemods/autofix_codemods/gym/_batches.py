"""Follows the results of several environments through a list, to where they are taken apart."""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Site, last_name


def batch_targets(result: Site, facts: Facts) -> Iterator[ast.expr]:
    """The targets that get one item for each part of a result, once it is in a list."""
    for batch in _batches(result, facts):
        match outer := batch.module.parent(batch.node):
            case ast.For(target) | ast.comprehension(target) if outer.iter is batch.node:
                yield target
            case ast.Starred() if call := batch.module.parent(outer):
                if facts.about(batch).callee(call) == "builtins.zip":
                    yield from _column_targets(batch.at(call))


def _batches(result: Site, facts: Facts) -> list[Site]:
    match outer := result.module.parent(result.node):
        case ast.ListComp() | ast.GeneratorExp() | ast.List():
            lists = [result.at(outer)]
        case ast.Call(ast.Attribute(owner, "append")):
            lists = list(facts.definitions(result.at(owner)))
        case _:
            return []
    return [read for each in lists for read in facts.readers(each)]


def _column_targets(columns: Site) -> Iterator[ast.expr]:
    """Goes past the steps that convert each column, such as `map(np.stack, columns)`."""
    match outer := columns.module.parent(columns.node):
        case ast.Assign([target]):
            yield target
        case ast.Call(function) if last_name(function) in ("map", "list", "tuple"):
            yield from _column_targets(columns.at(outer))
        case ast.comprehension(ifs=[]) if converted := columns.module.parent(outer):
            yield from _column_targets(columns.at(converted))
