"""The writes in an `_init_weights` method."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Edit, Facts, Site, Symbol, change_call, replace_block
from autofix_codemods.transformers._modeling import models

_COUNTERPARTS = {
    "normal_": "normal_",
    "uniform_": "uniform_",
    "zero_": "zeros_",
    "fill_": "constant_",
}
_BELOW = ("named_parameters", "parameters", "modules", "named_modules", "children")


def visited_by(function: Site) -> str:
    assert isinstance(function.node, ast.FunctionDef)
    return "".join(each.arg for each in function.node.args.args[1:2])


def write_into_a_child(function: Site) -> Site | None:
    """The first write that reaches from the visited module into one of its layers."""
    module = visited_by(function)
    for statement in models.body_of(function):
        if (target := _written(statement)) is None:
            continue
        names = ast.unparse(target).partition("[")[0].removesuffix(".data").split(".")
        if names[0] in (module, "self") and len(names) > 2 and names[-1] in ("weight", "bias"):
            return function.at(statement)
        tests = " ".join(ast.unparse(test) for test in _tests_around(function.at(statement)))
        around = function.module.ancestors(statement)
        loops = {ast.unparse(loop.iter) for loop in around if isinstance(loop, ast.For)}
        # A loop that asks nothing, or only for one of torch's layers, does the same for each layer.
        is_choosy = (
            re.search(r"isinstance|'(?!(weight|bias)')[\w.]+'", tests) and "nn." not in tests
        )
        if is_choosy and not loops.isdisjoint(f"{module}.{each}()" for each in _BELOW):
            return function.at(statement)
    return None


def unguarded_writes(function: Site, owner: Site | None, facts: Facts) -> list[ast.stmt]:
    """The writes through `.data` that may run when a module of the class, or any, is visited."""
    found = []
    for statement in models.body_of(function):
        target, site = _written(statement), function.at(statement)
        is_guarded = "_is_hf_initialized" in "".join(map(ast.unparse, _tests_around(site)))
        is_direct = target and re.search(r"\.data\b", ast.unparse(target)) and not is_guarded
        if is_direct and _may_run_for(site, owner, facts):
            found.append(statement)
    return found


def touches(function: Site, owner: Site, name: str, facts: Facts) -> bool:
    """Whether it names the attribute, unless that is of another kind of module."""
    module = visited_by(function)
    for node in function.module.nodes_on(function.module.lines_naming(name), function.node):
        if name in (getattr(node, "attr", None), getattr(node, "value", None)):
            is_direct = ast.unparse(node) == f"{module}.{name}"
            if not is_direct or _may_run_for(function.at(node), owner, facts):
                return True
    return False


def _may_run_for(site: Site, owner: Site | None, facts: Facts) -> bool:
    return not any(_rules_out(site.at(test), owner, facts) for test in _tests_around(site))


def _rules_out(test: Site, owner: Site | None, facts: Facts) -> bool:
    match test.node:
        case ast.BoolOp(ast.And(), values):
            return any(_rules_out(test.at(value), owner, facts) for value in values)
        case ast.Call(ast.Name("isinstance"), [_, classes]) if owner:
            named = (
                facts.names.resolve(test.module, c) for c in getattr(classes, "elts", [classes])
            )
            return not any(each and each in facts.classes.order(owner) for each in named)
        case ast.Compare(_, [ast.Is()], [ast.Name("self")]) if owner:
            return not models.is_model(owner, facts)
    return False


def _tests_around(statement: Site) -> Iterator[ast.expr]:
    """The conditions that hold where it stands."""
    inner = statement.node
    for outer in statement.module.ancestors(inner):
        if isinstance(outer, ast.If) and (inner in outer.body or inner is outer.test):
            yield outer.test
        inner = outer


def _written(statement: ast.stmt) -> ast.expr | None:
    match statement:
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Name("init") | ast.Attribute(attr="init")), [first, *_])
        ):
            return first
        case ast.Expr(ast.Call(ast.Attribute(target, name))) if name.endswith("_"):
            return target
    return None


def guarded_writes(function: Site, body: list[ast.stmt], facts: Facts) -> list[Edit] | None:
    """The edits after which no write touches a loaded tensor. None if some write resists."""
    edits = []
    for statement in body:
        match statement:
            case ast.Expr(ast.Call(func, args) as call) if (
                name := facts.library_name(func) or ""
            ).startswith(("torch.nn.init.", "transformers.initialization.")):
                if args and isinstance(first := args[0], ast.Attribute) and first.attr == "data":
                    edits.append(change_call(call, values={first: first.value}))
                elif not (args and isinstance(args[0], ast.Name | ast.Attribute)):
                    return None
            case ast.Expr(
                ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(tensor, "data")), "zero_"))
            ):
                test = f'if not getattr({ast.unparse(tensor)}, "_is_hf_initialized", False):'
                edits.append(
                    replace_block(function.at(statement), f"{test}\n    {ast.unparse(statement)}")
                )
            case ast.Expr(ast.Call(ast.Attribute(ast.Attribute(tensor, "data"), name)) as call) if (
                name in _COUNTERPARTS
            ):
                callee = Symbol(f"torch.nn.init.{_COUNTERPARTS[name]}")
                edits.append(change_call(call, callee=callee, prepend=[tensor]))
            case ast.Expr(ast.Constant()) | ast.If() | ast.For() | ast.Pass() | ast.Return(None):
                pass
            case ast.Assign([ast.Name()], value) if "_(" not in ast.unparse(value):
                pass
            case _:
                return None
    return edits
