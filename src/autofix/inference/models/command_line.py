"""The numbers that `argparse` parses, as the calls of `add_argument` declare them."""

from __future__ import annotations

import ast
from typing import cast

from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.values import NONE, Value
from autofix.semantic.module import Module

NAMESPACE = "argparse.ArgumentParser().parse_args"
_Declarations = dict[str | None, list[ast.Call]]


def option(state: State, module: Module, name: str) -> Value | None:
    """The value of an option that the file declares once, with `type=int` or `type=float`."""
    declarations = _declarations(module)
    found = declarations.get(name, [])
    if len(found) != 1 or None in declarations:
        return None
    given = {keyword.arg: keyword.value for keyword in found[0].keywords}
    if "type" not in given or given.keys() & {"nargs", "action", None}:
        return None
    converter = state.names.library_name(module, given["type"]) or ""
    if not (dtype := {"builtins.int": "int64", "builtins.float": "float32"}.get(converter)):
        return None
    values: list[Value] = [state.number(dtype)]
    # Only a default that is a string goes through the converter.
    match given.get("default", ast.Constant(None)):
        case ast.Constant(None):
            values += [] if "required" in given else [NONE]
        case ast.Constant(default) | ast.UnaryOp(ast.USub(), ast.Constant(default)):
            other = dtypes.OF_NUMBERS.get(type(default), dtype)
            values += [] if other == dtype else [state.number(other)]
        case _:
            values.append(state.number())
    return state.one_of(values)


def _declarations(module: Module) -> _Declarations:
    """The calls that give each option a value. Under None are those that may give any."""
    if _declarations not in module.memo:
        found: _Declarations = {}
        for word in ("add_argument", "set_defaults"):
            for call in map(module.parent, module.occurrences(word)):
                if isinstance(call, ast.Call):
                    names = (
                        [k.arg for k in call.keywords] if word == "set_defaults" else [_dest(call)]
                    )
                    for name in names:
                        found.setdefault(name, []).append(call)
        module.memo[_declarations] = found
    return cast(_Declarations, module.memo[_declarations])


def _dest(call: ast.Call) -> str:
    written = [keyword.value for keyword in call.keywords if keyword.arg == "dest"] or call.args
    flags = [str(each.value) for each in written if isinstance(each, ast.Constant)]
    flags.sort(key=lambda flag: not flag.startswith("--"))
    return flags[0].lstrip("-").replace("-", "_") if flags else ""
