"""Whether a flattening `view` fails on strides that came from a transposition."""

from __future__ import annotations

import ast
import re

from autofix.codemod import Facts, Site
from autofix_codemods.torch._calls import scope_of

_MAKES_ONE_COLUMN = re.compile(
    r".*(?:\.topk\((?:k=)?1\b[^()]*\)|torch\.topk\(\w+, (?:k=)?1\b[^()]*\)|keepdim=True\)"
    r"|\.(?:view|reshape)\((?:-1, 1|1, -1)\))(?:\[[01]\]|\.indices|\.values)?"
)


def breaks_view(reordering: Site, view: ast.Call, facts: Facts) -> bool:
    node = reordering.node
    named = getattr(node, "func", node)
    name, given = getattr(named, "attr", ""), getattr(node, "args", [])
    sizes = [ast.unparse(size) for size in _spread(view.args)]
    if name in ("t", "T"):
        # A matrix that keeps two axes may well keep their sizes too.
        is_flattened = len(sizes) == 1 or "1" in sizes
        is_one_row = ast.unparse(getattr(view.func, "value", view)).endswith("[:1]")
        matrix = given[0] if given else named.__dict__["value"]
        is_here = reordering.module is facts.module
        return is_flattened and not is_one_row and not (is_here and _is_one_column(matrix, facts))
    order = [getattr(axis, "value", None) for axis in _spread(given)]
    if name != "permute" or len(sizes) == 1 or "1" in sizes:
        return True
    merged = order[:-1] if sizes[0] == "-1" else order[1:]
    if not merged or not all(type(axis) is int for axis in order):
        return True
    return merged != list(range(merged[0] or 0, (merged[0] or 0) + len(merged)))


def _spread(arguments: list[ast.expr]) -> list[ast.expr]:
    return getattr(arguments[0], "elts", arguments) if len(arguments) == 1 else arguments


def _is_one_column(matrix: ast.expr, facts: Facts) -> bool:
    if isinstance(matrix, ast.Name):
        earlier = [
            node
            for node in ast.walk(scope_of(matrix, facts))
            if isinstance(node, ast.Assign)
            and (node.end_lineno or 0) < matrix.lineno
            and any(getattr(part, "id", "") == matrix.id for part in ast.walk(node.targets[0]))
        ]
        matrix = max(earlier, key=lambda node: node.lineno).value if earlier else matrix
    return bool(_MAKES_ONE_COLUMN.fullmatch(ast.unparse(matrix)))
