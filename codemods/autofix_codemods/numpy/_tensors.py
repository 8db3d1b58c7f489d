"""Whether an array hands its dtype on to a tensor."""

import ast
import re

from autofix.codemod import Facts, method
from autofix_codemods._written import text_around

CASTS = (".astype(", ".float()", ".double()", "dtype=")
_MAKERS = ("torch.from_numpy", "torch.as_tensor", "torch.tensor")
_OF_A_LITERAL = re.compile(r"tensor\([\[(]*-?\d")
_MOST_STEPS = 5


def lines_making_tensors(facts: Facts) -> list[int]:
    """Those that show no cast."""
    lines = facts.module.lines_holding(["from_numpy(", "as_tensor(", "torch.tensor("])
    texts = {line: facts.module.source.lines[line - 1] for line in lines}
    return [
        line
        for line, text in texts.items()
        if not any(cast in text for cast in CASTS) and not _OF_A_LITERAL.search(text)
    ]


def becomes_tensor(array: ast.expr, facts: Facts) -> bool:
    return any(
        isinstance(node, ast.Call)
        and facts.callee(node) in _MAKERS
        and not _is_cast_later(node, facts)
        and any(_is_made_of(given, array, facts, _MOST_STEPS) for given in node.args[:1])
        for node in facts.module.nodes_on(lines_making_tensors(facts))
    )


def _is_cast_later(maker: ast.Call, facts: Facts) -> bool:
    names = [ast.unparse(name) for name in getattr(facts.module.statement(maker), "targets", ())]
    casts = (".float()", ".half()", ".type(", ".type_as(")
    return any(name + cast in text_around(maker, facts) for name in names for cast in casts)


def _is_made_of(node: ast.AST, array: ast.expr, facts: Facts, steps: int) -> bool:
    if node is array:
        return True
    is_cast = method(node) == "astype" or any(
        k.arg == "dtype" for k in getattr(node, "keywords", ())
    )
    if is_cast or isinstance(node, ast.Compare | ast.Constant) or facts.library_name(node):
        return False
    is_own_call = isinstance(node, ast.Call) and not facts.callee(node)
    if isinstance(node, ast.Name | ast.Attribute) or is_own_call:
        made = (each.made_at for each in facts.value(node).possibilities) if steps else ()
        here = (at.node for at in made if at and at.module is facts.module and at.node is not node)
        if any(_is_made_of(each, array, facts, steps - 1) for each in here):
            return True
    if isinstance(node, ast.Attribute | ast.Subscript):
        is_size = getattr(node, "attr", "") in ("shape", "size", "argmax", "argmin", "argsort")
        return not is_size and _is_made_of(node.value, array, facts, steps)
    parts = (
        [node.func] if is_own_call and isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    )
    return any(_is_made_of(p, array, facts, steps) for p in parts if isinstance(p, ast.expr))
