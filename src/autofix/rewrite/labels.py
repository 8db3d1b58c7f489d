"""`f"{x=}"` prints its own code as a label, which an edit to that code must not change."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.rewrite.splice import CannotEdit, Splice
from autofix.semantic.module import Module, per_file
from autofix.source.file import SourceFile, Unreadable
from autofix.source.new_syntax import parse_any_release

_ASKS_FOR_LABEL = re.compile(r"[\s,)]*(=\s*)(?=[!:}])")
_MAY_END_LABEL = re.compile(r"=\s*[!:}]")


def labels_kept(module: Module, edit: Splice) -> Iterator[Splice]:
    """Writes out the label of each field that holds the edit: `x={x!r}`."""
    source = module.source
    if not _may_have_labels(module):
        return
    for string in module.nodes_on([source.line_of(edit.start)]):
        for field in string.values if isinstance(string, ast.JoinedStr) else ():
            if not isinstance(field, ast.FormattedValue):
                continue
            start, end = _code_span(source, field.value)
            sign = _ASKS_FOR_LABEL.match(source.text, end)
            opening = source.text.rfind("{", 0, start) if sign else 0
            if sign and opening < edit.start and edit.end <= sign.start(1):
                label = source.text[opening + 1 : sign.end()].replace("{", "{{").replace("}", "}}")
                conversion = "!r" if source.text[sign.end()] == "}" else ""
                before, after = Splice(opening, opening, label), Splice(*sign.span(1), conversion)
                _check_same(source, string, before, after)
                yield from (before, after)


@per_file
def _may_have_labels(module: Module) -> bool:
    return bool(_MAY_END_LABEL.search(module.source.text))


def _code_span(source: SourceFile, code: ast.expr) -> tuple[int, int]:
    """Returns the span of a field's code. Before Python 3.12 a tuple's includes the braces."""
    parts = code.elts if isinstance(code, ast.Tuple) and code.elts else [code]
    return source.span(parts[0])[0], source.span(parts[-1])[1]


def _check_same(source: SourceFile, string: ast.AST, before: Splice, after: Splice) -> None:
    """Refuses a label that changes, as quotes and backslashes mean something else in text."""
    (start, end), text = source.span(string), source.text
    new = text[start : before.start] + before.text + text[before.end : after.start]
    new += after.text + text[after.end : end]
    try:
        trees = {ast.dump(parse_any_release(f"({each})")) for each in (text[start:end], new)}
    except (SyntaxError, Unreadable):
        trees = set()
    if len(trees) != 1:
        raise CannotEdit("it would change the label that `=` prints in this f-string")
