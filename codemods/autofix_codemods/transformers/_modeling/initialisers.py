"""The writes in an `_init_weights` method."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Edit,
    Facts,
    Site,
    Symbol,
    change_call,
    last_name,
    method,
    replace_block,
)

from . import models

_COUNTERPARTS = {
    "normal_": "normal_",
    "uniform_": "uniform_",
    "zero_": "zeros_",
    "fill_": "constant_",
}


def visited_by(function: Site) -> str:
    """The name of the parameter that holds the module to initialise."""
    return "".join(each.arg for each in models.parameters(function)[1:2])


def writes(function: Site) -> Iterator[tuple[ast.stmt, list[str]]]:
    """Each statement that writes in place, with the parts of the dotted name that it writes to."""
    for statement in models.body_of(function):
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(owner, name), args)) if name.endswith("_") or (
                last_name(owner) == "init"
            ):
                target = args[0] if args and last_name(owner) == "init" else owner
                yield statement, ast.unparse(target).partition("[")[0].split(".")


def tests_passed(site: Site, facts: Facts) -> list[ast.expr]:
    """The conditions that are true where a node runs."""
    conditions = facts.guards.conditions(site.module, site.node)
    return [test for test, is_true in conditions if is_true and isinstance(test, ast.expr)]


def may_run_for(site: Site, owner: Site, facts: Facts) -> bool:
    """Whether a node of `_init_weights` may run when a module of that class is visited."""
    return not any(_rules_out(site.at(test), owner, facts) for test in tests_passed(site, facts))


def _rules_out(test: Site, owner: Site, facts: Facts) -> bool:
    match test.node:
        case ast.BoolOp(ast.And(), values):
            return any(_rules_out(test.at(value), owner, facts) for value in values)
        case ast.Call(ast.Name("isinstance"), [_, classes]):
            listed = classes.elts if isinstance(classes, ast.Tuple) else [classes]
            named = (facts.names.resolve(test.module, each) for each in listed)
            return not any(each and each in facts.classes.order(owner) for each in named)
        case ast.Compare(_, [ast.Is()], [ast.Name("self")]):
            return not models.is_model(owner, facts)
    return False


def guarded_writes(function: Site, body: list[ast.stmt], facts: Facts) -> list[Edit] | None:
    """The edits after which no write touches a loaded tensor. None if some write resists."""
    edits = []
    for statement in body:
        match statement:
            case ast.Expr(ast.Call(func, [first, *_]) as call) if (
                facts.names.library_name(function.module, func) or ""
            ).startswith(("torch.nn.init.", "transformers.initialization.")):
                if isinstance(first, ast.Attribute) and first.attr == "data":
                    edits.append(change_call(call, values={first: first.value}))
                elif not last_name(first):
                    return None
            case ast.Expr(
                ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(tensor, "data")), "zero_"))
            ):
                test = f'if not getattr({ast.unparse(tensor)}, "_is_hf_initialized", False):'
                block = f"{test}\n    {ast.unparse(statement)}"
                edits.append(replace_block(function.at(statement), block))
            case ast.Expr(ast.Call(ast.Attribute(ast.Attribute(tensor, "data"), name)) as call) if (
                name in _COUNTERPARTS
            ):
                callee = Symbol(f"torch.nn.init.{_COUNTERPARTS[name]}")
                edits.append(change_call(call, callee=callee, prepend=[tensor]))
            case ast.Expr(ast.Constant()) | ast.If() | ast.For() | ast.Pass() | ast.Return(None):
                pass
            case ast.Assign([ast.Name()], value):
                if any(method(each).endswith("_") for each in ast.walk(value)):
                    return None
            case _:
                return None
    return [edit.inside(function.module) for edit in edits]
