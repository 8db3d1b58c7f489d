"""Recognises a column that is taken from a DataFrame, and the kind of key that picks its rows."""

import ast

from autofix.codemod import NO, YES, Answer, Facts, Operand, proven
from autofix_codemods.pandas._frames import has_integer_index, is_a, is_mask, is_text, made_at

MAKERS = "DataFrame read_csv read_table read_excel read_json read_parquet concat merge".split()
"""A file that has none of these words neither makes a frame nor declares one."""


def column_of(node: ast.expr, facts: Facts) -> tuple[ast.expr, Operand, Answer] | None:
    """The frame, the column's name, and whether the expression is such a column."""
    name: Operand
    if not any(map(facts.occurrences, MAKERS)):
        return None
    match node:
        case ast.Attribute(frame, word):
            name, is_one = f'"{word}"', is_a(node, facts, "Series")
        case ast.Subscript(frame, ast.expr() as name) if not isinstance(name, ast.Slice | ast.List):
            is_one = NO if is_mask(facts.origin(name)) else proven(_is_one_label(name, facts))
        case _:
            return None
    if is_one.is_no or isinstance(frame, ast.Subscript):
        return None
    is_column = is_one & is_a(frame, facts, "DataFrame")
    return None if is_column.is_no or _may_be_series(frame, facts) else (frame, name, is_column)


def is_label(item: ast.Subscript, frame: ast.expr, facts: Facts) -> Answer:
    """Whether `loc` takes the key of `column[key]` as the column did."""
    key = item.slice
    if is_mask(facts.origin(key)) or is_text(facts.site(key), facts):
        return YES
    if (has_numbers := has_integer_index(frame, facts)).is_yes:
        return YES
    statement = facts.module.statement(item)
    is_read = isinstance(statement, ast.AugAssign) or any(
        isinstance(part, ast.Subscript)
        and part is not item
        and ast.unparse(part.slice) == ast.unparse(key)
        and (other := column_of(part.value, facts)) is not None
        and ast.unparse(other[0]) == ast.unparse(frame)
        for part in ast.walk(statement)
    )
    return YES if is_read and facts.value(key).kinds <= {"str", None} else has_numbers


def _may_be_series(frame: ast.expr, facts: Facts) -> bool:
    """`table[key]` is a frame for a list of names, and a column for one name."""
    sources = (each.node for each in made_at(facts.site(frame), facts))
    return any(isinstance(s, ast.Subscript) and not isinstance(s.slice, ast.List) for s in sources)


def _is_one_label(name: ast.expr, facts: Facts) -> bool:
    sources = facts.instances.sources(facts.site(name))
    for source in sources:
        match source.node, source.module.parent(source.node):
            case (ast.Constant() | ast.JoinedStr(), _) | (
                _,
                ast.For(_, ast.Attribute(_, "columns")),
            ):
                continue
        return False
    return bool(sources)
