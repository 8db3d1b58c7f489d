"""Which edit the syntax at a copy point or a write allows."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from autofix.autograd.fault import Remedy
from autofix.inference.events import CopyPoint
from autofix.semantic.answers import Answer
from autofix.semantic.module import Site
from autofix.semantic.syntax import method


def remedy_at(point: CopyPoint, requires: Mapping[str, Answer], may_widen: bool) -> Remedy | None:
    """The edit that makes a copy at the point, or None if none can be written there."""
    site, statements = point.site, (point.statement,) if point.statement else ()
    is_state = any(ref.obj.meta.is_state for ref, _ in point.references)

    def can_rebind(target: ast.AST) -> bool:
        return not is_state or isinstance(target, ast.Name)

    match point.kind, site.node:
        case "augmented", ast.AugAssign(target) if can_rebind(target) and _has_no_effect(target):
            return Remedy("out of place", site, requires, keeps_dtype=may_widen)
        case "method", call if method(call).endswith("_") and not may_widen:
            if point.rebinds is None and not is_discarded(site):
                return Remedy("drop underscore", site, requires)
            if point.rebinds and can_rebind(point.rebinds):
                return Remedy("drop underscore", site, requires, statements, point.rebinds)
        case "flag", flag if isinstance(flag, ast.Constant) or point.in_sequential:
            return Remedy("turn off flag", site, requires)
        case "before", variable if can_rebind(variable):
            return Remedy("clone before", site, requires, statements)
        case "alias" | "expression", _:
            return Remedy("clone", site, requires)
    return None


def _has_no_effect(target: ast.expr) -> bool:
    return not any(
        isinstance(part, ast.Call | ast.NamedExpr | ast.Await) for part in ast.walk(target)
    )


def is_discarded(call: Site) -> bool:
    """Whether a call, or the chain of methods that it starts, is a statement by itself."""
    node = call.node
    for outer in call.module.ancestors(node):
        match outer:
            case ast.Attribute(inner) | ast.Call(inner) | ast.Subscript(inner) if inner is node:
                node = outer
            case _:
                return isinstance(outer, ast.Expr)
    return False


def stands_alone(write: Site) -> bool:
    """Whether a statement is there for this write, so that `no_grad` changes nothing else in it."""
    match statement := write.module.statement(write.node):
        case ast.Assign(targets) if write.node in (statement, *targets):
            return all(isinstance(target, ast.Subscript) for target in targets)
        case ast.AugAssign(target):
            return write.node in (statement, target)
        case ast.Expr(link):
            while link is not write.node and method(link).endswith("_"):
                assert isinstance(link, ast.Call) and isinstance(link.func, ast.Attribute)
                link = link.func.value
            return link is write.node
    return False
