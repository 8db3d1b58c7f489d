"""The claims that the rules about Python 2 share."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from autofix.codemod import NO, UNKNOWN, YES, Answer, Facts, call_with, last_name, method, reaching

if TYPE_CHECKING:
    from autofix.codemod import Possibility

RAN_ON_PYTHON_2 = "the file was written for Python 2"
RUNS_ON_PYTHON_3 = "Python 3 runs this branch"
CONVERSIONS = ("int", "float", "str", "eval")
"""Around `input`, these give the same result whether or not it evaluates the line."""
_LOADERS = ("json.load", "json.loads", "pickle.load", "yaml.load", "yaml.safe_load", "torch.load")


def may_be_python2(facts: Facts) -> bool:
    """Much Python 2 parses today, so all that can be seen is that nothing rules it out."""
    return not facts.dialect.is_python2.is_no


def says_python2(facts: Facts) -> bool:
    """A rule about results that change silently needs this much of a sign."""
    dialect = facts.dialect
    return dialect.is_python2.is_yes or dialect.declares_python2 or dialect.has_old_names


def builtin_called(call: ast.AST | None, facts: Facts) -> str:
    """The name of the builtin that is called. One imported from `builtins` was Python 3's."""
    match call:
        case ast.Call(ast.Name(name) as callee) if facts.callee(call) == f"builtins.{name}":
            return "" if reaching(facts.module, callee) else name
    return ""


def is_dict(owner: ast.expr, facts: Facts) -> Answer:
    """Whether an object on which a method of dicts is called is one, as loaded data must be."""
    origin = facts.origin(owner)
    if (
        last_name(origin) in ("__dict__", "_modules", "_parameters")
        or method(origin) == "state_dict"
    ):
        return YES
    return facts.value(owner).present.all(_is_dict)


def _is_dict(value: Possibility) -> Answer:
    maker = (value.made_by or "").rpartition(".")[2]
    if value.made_by in _LOADERS or maker in ("vars", "state_dict"):
        return YES
    if value.kind is None and maker[:1].isupper():
        return UNKNOWN if "Dict" in maker else NO
    return value.is_a("dict")


def passes_its_type_on(number: ast.expr, facts: Facts) -> bool:
    """Whether it can matter later that a number is an integer and not a float."""
    uses = facts.uses(number, (ast.Add, ast.Sub, ast.Mult, ast.Pow))
    return not all(_ends_here(use, facts) for use in uses)


def _ends_here(use: ast.expr, facts: Facts) -> bool:
    """Whether a number's type has no bearing on what follows its use."""
    taker = facts.callee(call) if (call := call_with(facts.site(use))) else ""
    is_consumed = taker.startswith(
        ("builtins.int", "builtins.float", "builtins.print", "torch.nn.")
    )
    is_compared = isinstance(facts.parent(use), ast.Compare)
    return is_consumed or is_compared or facts.value(use, follow_callers=False).is_floating.is_yes
