"""`# autofix: ignore[rule-id]` comments."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from itertools import accumulate

from autofix.rules.rule import Rule
from autofix.semantic.module import Module, Site, per_file
from autofix.source.file import SourceFile, position
from autofix.source.scanning import tokens

_COMMENT = re.compile(r"#\s*autofix:\s*ignore(?:\s*\[([^\]]*)\]|(?![\w\[-]|\s*\[))")
_EVERY_RULE = "*"


def is_suppressed(rule: Rule, site: Site) -> bool:
    """Whether a comment in the simple statement, or in the header, silences the rule."""
    if not _comments(site.module):
        return False
    node = site.node
    statement = node if site.module.parent(node) is None else site.module.statement(node)
    first, _, last, _ = position(statement)
    if isinstance(statement, ast.stmt) and (body := _block(statement)):
        last = max(first, position(body[0])[0] - 1)
        # A decorator, or an `except` clause, stands apart from the header.
        if not first <= position(node)[0] <= last:
            first, _, last, _ = position(node)
            if body := _block(node):
                last = max(first, position(body[0])[0] - 1)
    return silences(rule, site.module, first, last)


def _block(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.Match):
        return [case.pattern for case in node.cases]
    body = getattr(node, "body", None)
    return body if isinstance(body, list) else []


def silences(rule: Rule, module: Module, first: int, last: int) -> bool:
    """Whether a comment on one of these lines names the rule."""
    comments, wanted = _comments(module), {rule.id, rule.group, _EVERY_RULE}
    return bool(comments) and any(wanted & comments.get(n, set()) for n in range(first, last + 1))


def silenced_by(line: str, *names: str) -> bool:
    """Whether a line of a file that need not be Python has a comment for one of these rules."""
    match = _COMMENT.search(line)
    return match is not None and not _named(match).isdisjoint([*names, _EVERY_RULE])


def _named(comment: re.Match[str]) -> set[str]:
    return set((_EVERY_RULE if comment[1] is None else comment[1]).replace(",", " ").split())


@per_file
def _comments(module: Module) -> dict[int, set[str]]:
    """Maps each line with such a comment to the rules and groups that it names."""
    return _read(module.source) if b"autofix:" in module.source.data else {}


def _read(source: SourceFile) -> dict[int, set[str]]:
    found, parts = {}, [(cell.line, cell.python) for cell in source.cells]
    for first, data in parts or [(1, source.text.encode("utf-8", "replace"))]:
        starts = list(accumulate(map(len, data.splitlines(keepends=True))))
        for token in tokens(data):
            if token.kind == "comment" and (
                match := _COMMENT.search(token.text.decode(errors="replace"))
            ):
                found[first + bisect_right(starts, token.start)] = _named(match)
    return found
