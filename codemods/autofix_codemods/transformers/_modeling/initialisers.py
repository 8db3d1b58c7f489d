"""The writes in an `_init_weights` method."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Edit,
    Facts,
    Library,
    Site,
    Symbol,
    call_on,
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


def of_model(model: Site, facts: Facts) -> list[Site]:
    """Each `_init_weights` that the project's part of a model defines."""
    defined = (models.method(c, "_init_weights", facts, False) for c in facts.classes.own(model))
    return list(filter(None, defined))


def reaches_library(model: Site, facts: Facts) -> bool:
    """Whether the library's own `_init_weights` runs for the model."""
    return all(models.own_calls(each, "_init_weights") for each in of_model(model, facts))


def names(model: Site, word: str, facts: Facts) -> bool:
    return any(each.module.occurrences(word, each.node) for each in of_model(model, facts))


def sets(model: Site, owner: Site | Library, name: str, facts: Facts) -> bool:
    """Whether an `_init_weights` of the model, or a method that it calls, names the tensor."""
    for function in of_model(model, facts):
        module = visited_by(function)
        for node in function.module.occurrences(name, function.node):
            is_direct = ast.unparse(node) == f"{module}.{name}"
            if not is_direct or may_run_for(function.at(node), owner, facts):
                return True
        for node in function.module.occurrences(module, function.node):
            asked = models.method(owner, method(call_on(function.at(node))), facts)
            if asked and asked.module.occurrences(name, asked.node):
                return True
    return False


def uses_of_module(model: Site, facts: Facts) -> Iterator[Site]:
    """Where an `_init_weights` uses the visited module, other than in a test or for its base."""
    for function in of_model(model, facts):
        handed_up = models.own_calls(function, "_init_weights")
        for node in function.module.occurrences(visited_by(function), function.node):
            is_tested = isinstance(function.module.statement(node), ast.If | ast.FunctionDef)
            if not is_tested and function.module.parent(node) not in handed_up:
                yield function.at(node)


def may_run_for(site: Site, owner: Site | Library, facts: Facts) -> bool:
    """Whether a node of `_init_weights` may run when a module of that class is visited."""
    return not any(_rules_out(site.at(test), owner, facts) for test in tests_passed(site, facts))


def _rules_out(test: Site, owner: Site | Library, facts: Facts) -> bool:
    match test.node:
        case ast.BoolOp(ast.And(), values):
            return any(_rules_out(test.at(value), owner, facts) for value in values)
        case ast.Call(ast.Name("isinstance"), [_, classes]):
            listed = classes.elts if isinstance(classes, ast.Tuple) else [classes]
            named = (facts.names.resolve(test.module, each) for each in listed)
            return not any(each and _is_a(owner, each, facts) for each in named)
        case ast.Compare(_, [ast.Is()], [ast.Name("self")]):
            return not models.is_model(owner, facts)
        case ast.Compare(ast.Call(ast.Name("type")), [ast.Is()], [cls]):
            return facts.names.resolve(test.module, cls) != owner
        case ast.Compare(ast.Attribute(_, "__name__"), [ast.Eq()], [ast.Constant(name)]):
            return name != models.name_of(owner)
    return False


def _is_a(owner: Site | Library, cls: object, facts: Facts) -> bool:
    if isinstance(owner, Site):
        return cls in facts.classes.order(owner)
    name = models.name_of(cls) if isinstance(cls, Library) else ""
    return name in (models.name_of(owner), "Module") or name.startswith(("_", "RNNBase"))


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
