"""The writes in an `_init_weights` method."""

from __future__ import annotations

import ast

from autofix.codemod import Edit, Facts, Site, Symbol, change_call, replace_block
from autofix_codemods.transformers._modeling import models

_COUNTERPARTS = {
    "normal_": "normal_",
    "uniform_": "uniform_",
    "zero_": "zeros_",
    "fill_": "constant_",
}
_BELOW = ("named_parameters", "parameters", "modules", "named_modules", "children")
_HARMLESS = ("super", "print", "logger")


def write_into_a_child(function: Site) -> Site | None:
    """The first write that reaches from the visited module into one of its layers."""
    assert isinstance(function.node, ast.FunctionDef)
    module = "".join(each.arg for each in function.node.args.args[1:2])
    for statement in models.body_of(function):
        target = _written(statement)
        if target is None:
            continue
        names = ast.unparse(target).partition("[")[0].removesuffix(".data").split(".")
        if names[0] == module and len(names) > 2 and names[-1] in ("weight", "bias"):
            return function.at(statement)
        for loop in function.module.ancestors(statement):
            if isinstance(loop, ast.For) and ast.unparse(loop.iter) in [
                f"{module}.{m}()" for m in _BELOW
            ]:
                # Below a test for one kind of layer, the loop sees that layer's own parameters.
                test = getattr(function.module.parent(loop), "test", None)
                if not (test and "nn." in ast.unparse(test)) and not _picks_own(
                    function, statement
                ):
                    return function.at(statement)
    return None


def _picks_own(function: Site, write: ast.stmt) -> bool:
    """Whether nothing tells the write from the one that the layer itself would get."""
    return not isinstance(function.module.parent(write), ast.If) and isinstance(
        function.module.parent(function.module.parent(write) or write), ast.FunctionDef
    )


def _written(statement: ast.stmt) -> ast.expr | None:
    match statement:
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Name("init") | ast.Attribute(attr="init")), [first, *_])
        ):
            return first
        case ast.Expr(ast.Call(ast.Attribute(target, name))) if name.endswith("_"):
            return target
    return None


def guarded_writes(function: Site, facts: Facts) -> list[Edit] | None:
    """The edits after which no write touches a loaded tensor. None if some write resists."""
    edits = []
    for statement in models.body_of(function):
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
