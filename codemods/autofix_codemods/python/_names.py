"""The hooks and the plainer edits of the standard library's removed names."""

import ast
import dataclasses
from functools import partial

from autofix.codemod import (
    Answer,
    Code,
    Edit,
    Facts,
    Row,
    Symbol,
    called,
    change_call,
    code,
    proven,
    replace,
)
from autofix_codemods.python._list_uses import is_used_up_at_once
from autofix_codemods.python._python2 import (
    CONVERSIONS,
    RUNS_ON_PYTHON_3,
    builtin_called,
    says_python2,
)


def on_python3(row: Row, at: ast.AST, facts: Facts) -> Row:
    """A name of Python 2 is no fault in a branch that only Python 2 runs."""

    def when(use: ast.AST, facts: Facts) -> dict[str, Answer]:
        return {RUNS_ON_PYTHON_3: facts.dialect.runs_on_python3(use)}

    return dataclasses.replace(row, when=when)


def as_builtin(row: Row, at: ast.AST, facts: Facts) -> Row:
    assert isinstance(row.new, Symbol)
    shortcut = partial(_converted, row.new.name.removeprefix("builtins."))
    return dataclasses.replace(on_python3(row, at, facts), shortcut=shortcut)


def plain_str(use: ast.expr, facts: Facts) -> Edit | None:
    """`str(text, encoding)` raises, and most of what was bytes in Python 2 is text now."""
    call = called(use, facts)
    decodes = call and (len(call.args) > 1 or call.keywords)
    return None if decodes else replace(use, Symbol("builtins.str"))


def full_argspec(use: ast.expr, facts: Facts) -> Edit | None:
    """Where the result is taken apart at once, its three new fields do no harm."""
    if (call := called(use, facts)) is None:
        return None
    full, taker = Symbol("inspect.getfullargspec"), facts.parent(call)
    if isinstance(taker, ast.Attribute) and taker.attr in ("args", "varargs", "defaults"):
        return change_call(call, callee=full)
    if isinstance(taker, ast.Attribute) and taker.attr == "keywords" and len(call.args) == 1:
        return replace(taker, Code("$full($function).varkw", full=full, function=call.args[0]))
    if isinstance(taker, ast.Subscript) and isinstance(taker.slice, ast.Constant):
        return change_call(call, callee=full)
    if isinstance(taker, ast.Assign) and all(isinstance(t, ast.Tuple) for t in taker.targets):
        return change_call(call, callee=full, around=Code("$call[:4]"))
    return None


def math_gcd(use: ast.expr, facts: Facts) -> Edit | None:
    call = called(use, facts)
    values = (facts.value(each, follow_callers=False) for each in (call.args if call else ()))
    counts = [value.all(lambda each: proven(each.is_natural)).is_yes for value in values]
    return replace(use, Symbol("math.gcd")) if counts == [True, True] else None


def _converted(new: str, use: ast.expr, facts: Facts) -> Edit | None:
    """Python 2 had the new name with another meaning. A conversion shows which one is meant."""
    if not (call := called(use, facts)) or not says_python2(facts):
        return None
    if new == "input" and builtin_called(facts.parent(call), facts) in CONVERSIONS:
        return None
    if new in ("zip", "filter") and is_used_up_at_once(call, facts):
        return None
    around = code("builtins.str($call)" if new == "input" else "builtins.iter($call)")
    return change_call(call, callee=Symbol(f"builtins.{new}"), around=around)
