"""Tells whether two releases' definitions of one name are the same thing, or only namesakes."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from difflib import SequenceMatcher

from autofix.environment.members import Signature
from autofix.releases.definitions import Place, Reader
from autofix.releases.module_text import DEFINITIONS, dotted_name
from autofix.releases.source_api import Function, signature_of

_IDLE_FIELDS = frozenset({"annotation", "returns", "type_comment", "kind", "ctx"})
_LEAST_SHARED = 0.6
_DEEPEST = 4


def is_same(old: Reader, was: Place, new: Reader, now: Place, depth: int = 0) -> bool:
    """Whether both have the same code, and take the same from their modules.

    Today's may have more methods, and more parameters. Docstrings and annotations do not count.
    """
    if not (was.node and now.node) or type(_value(was.node)) is not type(_value(now.node)):
        return False
    if not _has_same_code(was.node, now.node):
        return False
    return depth == _DEEPEST or all(
        _mean_the_same(
            old, old.resolve(was.module, read), new, new.resolve(now.module, read), depth
        )
        for read in _reads(was.node)
        if dotted_name(read).partition(".")[0] != was.name
    )


def is_alike(was: Place, now: Place) -> bool:
    """Whether today's takes the same calls, and most of the old code is still in it."""
    if not (isinstance(was.node, DEFINITIONS) and type(was.node) is type(now.node) and now.node):
        return False
    pairs = zip(_called(was.node), _called(now.node), strict=False)
    if not all(takes_the_calls(signature_of(a), signature_of(b)) for a, b in pairs):
        return False
    before, after = (list(_outline(each)) for each in (was.node, now.node))
    shared = sum(each.size for each in SequenceMatcher(None, before, after).get_matching_blocks())
    return len(before) > 100 and shared >= _LEAST_SHARED * len(before)


def takes_the_calls(old: Signature, new: Signature) -> bool:
    """Whether each old parameter is still there, and no new one is required."""
    names, kinds = {each.name for each in new}, {each.kind for each in new}
    are_kept = all(
        each.kind in kinds if each.kind in ("*", "**") else each.name in names or "**" in kinds
        for each in old
    )
    return are_kept and {each.name for each in new if each.is_required} <= {p.name for p in old}


def _mean_the_same(old: Reader, was: Place, new: Reader, now: Place, depth: int) -> bool:
    is_public = not was.name.startswith("_") and isinstance(was.node, DEFINITIONS)
    if not was.node or (is_public and was.dotted == now.dotted):
        return was.kind == now.kind and (was.kind != "outside" or was == now)
    return is_same(old, was, new, now, depth + 1)


def _has_same_code(was: ast.AST, now: ast.AST) -> bool:
    if isinstance(was, ast.ClassDef) and isinstance(now, ast.ClassDef):
        methods = {each.name: each for each in now.body if isinstance(each, Function)}
        others = [[e for e in cls.body if not isinstance(e, Function)] for cls in (was, now)]
        heads = [[*cls.decorator_list, *_bases(cls)] for cls in (was, now)]
        return (
            _are_equal(*heads)
            and _are_equal(*others)
            and all(
                each.name in methods and _has_same_code(each, methods[each.name])
                for each in was.body
                if isinstance(each, Function)
            )
        )
    if isinstance(was, Function) and isinstance(now, Function):
        before, after = signature_of(was), signature_of(now)
        is_extended = after[: len(before)] == before and takes_the_calls(before, after)
        parts = [[*each.decorator_list, *each.body] for each in (was, now)]
        defaults = [each.args.defaults[: len(was.args.defaults)] for each in (was, now)]
        return is_extended and _are_equal(*parts) and _are_equal(*defaults)
    return _are_equal(_value(was), _value(now))


def _are_equal(one: object, other: object) -> bool:
    return list(_outline(one)) == list(_outline(other))


def _outline(part: object) -> Iterator[str]:
    if isinstance(part, list):
        for each in part:
            if not _does_nothing(each):
                yield from _outline(each)
        yield "end"
    elif isinstance(part, ast.AST):
        yield type(part).__name__
        for name, field in ast.iter_fields(part):
            yield from () if name in _IDLE_FIELDS else _outline(field)
    else:
        yield repr(part)


def _does_nothing(part: object) -> bool:
    is_docstring = isinstance(part, ast.Expr) and isinstance(part.value, ast.Constant)
    return is_docstring or isinstance(part, ast.Pass)


def _value(statement: ast.AST) -> ast.AST:
    is_assigned = isinstance(statement, ast.Assign | ast.AnnAssign)
    return vars(statement)["value"] or statement if is_assigned else statement


def _bases(cls: ast.ClassDef) -> list[ast.expr]:
    return [each for each in cls.bases if dotted_name(each) != "object"]


def _called(definition: ast.AST) -> list[Function]:
    if isinstance(definition, ast.ClassDef):
        return [e for e in definition.body if isinstance(e, Function) and e.name == "__init__"]
    return [definition] if isinstance(definition, Function) else []


def _reads(definition: ast.AST) -> list[ast.expr]:
    """The longest chains that start with a name which the definition does not bind itself."""
    nodes = [_value(definition)]
    for node in nodes:
        for name, field in ast.iter_fields(node):
            inner = field if isinstance(field, list) else [field]
            nodes += [e for e in inner if isinstance(e, ast.AST) and name not in _IDLE_FIELDS]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    names = (node for node in nodes if isinstance(node, ast.Name) and node.id not in own)
    return list({each.id: each for each in names}.values())
