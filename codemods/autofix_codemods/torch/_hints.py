"""Cheap looks at the text that decide whether a value is worth tracing. They never decide a fix."""

from __future__ import annotations

import ast
import re

from autofix.codemod import Facts, function_around

_BYTE_WORDS = ("byte", "ByteTensor", "uint8")
_MOST_FILES_SEARCHED_BLINDLY = 100
_INTEGER_MAKERS = re.compile(
    r"\b(topk|argmax|argmin|argsort|long|nonzero|multinomial|LongTensor|IntTensor|int64|int32"
    r"|randperm|randint|fmod)\b|\.(sort|int|max|min)\(|\b(arange|tensor)\([^.]*\)| % "
)
_INDEX_MAKERS = re.compile(r"\b(topk|argmax|argmin|argsort|sort)\(")
_BYTE_MASK = re.compile(r"(?:mask|ones|tri[ul]).*(?:\.byte\(\)|torch\.uint8)|ByteTensor\(")


def can_search_callers(facts: Facts) -> bool:
    """Tracing the callers of a large library's `forward` takes as long as parsing all of it."""
    return facts.project.size <= _MOST_FILES_SEARCHED_BLINDLY


def may_have_byte_masks(facts: Facts) -> bool:
    if can_search_callers(facts):
        return any(facts.project.mentioning(word) for word in _BYTE_WORDS)
    return makes_byte_masks(facts)


def makes_byte_masks(facts: Facts) -> bool:
    source = facts.module.source
    lines = facts.module.lines_holding((".byte()", "ByteTensor", "torch.uint8"))
    return any(_BYTE_MASK.search(source.lines[line - 1]) for line in lines)


def root(node: ast.expr) -> ast.expr:
    """The name, or attribute of `self`, that a chain of methods and subscripts starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        inner = node.func if isinstance(node, ast.Call) else node.value
        if getattr(inner, "id", "") == "self":
            break
        node = inner
    return node


def may_be_integer_tensor(node: ast.expr, facts: Facts) -> bool:
    """In a large project only the operations that give indices count."""
    return comes_from(_INTEGER_MAKERS if can_search_callers(facts) else _INDEX_MAKERS, node, facts)


def comes_from(pattern: re.Pattern[str], node: ast.expr, facts: Facts, depth: int = 3) -> bool:
    """Whether the text of `node`, or of what it is computed from in its function, matches."""
    if pattern.search(facts.module.source.segment(node)):
        return True
    if isinstance(node, ast.BinOp | ast.Compare):
        sides = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
        return any(comes_from(pattern, side, facts, depth) for side in sides)
    start = root(node)
    if not depth or not isinstance(start, ast.Name | ast.Attribute) or facts.library_name(start):
        return False
    return any(comes_from(pattern, value, facts, depth - 1) for value in _givers(start, facts))


def _givers(name: ast.Name | ast.Attribute, facts: Facts) -> list[ast.expr]:
    """The right-hand sides that a name takes its value, or one of its values, from."""
    if isinstance(name, ast.Attribute):
        return facts.assigned_values(name)
    scope = function_around(facts.site(name)) or facts.module.tree
    lines = [n for n in facts.module.lines_naming(name.id, scope) if n < name.lineno]
    found = []
    for node in facts.module.statements_on(lines, scope):
        if isinstance(node, ast.Assign | ast.For):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            parts = (part for target in targets for part in getattr(target, "elts", [target]))
            if any(getattr(part, "id", "") == name.id for part in parts):
                found.append(node.value if isinstance(node, ast.Assign) else node.iter)
    return found[-2:]
