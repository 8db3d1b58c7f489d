"""Dicts have no `iteritems`, `iterkeys`, `itervalues` or `has_key`.

Nor have they `viewkeys` and the like. A call that has a fallback is left alone. Where the project
defines a method of such a name, only an object that is shown to be a dict gets a safe fix.

Example:
    - for name, weight in state.iteritems():
    + for name, weight in state.items():

Safety:
    Safe, unless the object may be a library's that kept the method. In a file that tells Python 2
    from 3, a call under a condition gets a warning.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Symbol,
    known,
    proven,
    replace,
    rule,
)
from autofix_codemods.python._list_uses import is_used_up_at_once
from autofix_codemods.python._python2 import RUNS_ON_PYTHON_3, is_dict, may_be_python2

NAMES = ("iteritems", "iterkeys", "itervalues", "viewitems", "viewkeys", "viewvalues", "has_key")
KEPT_BY = ("lmdb", "rocksdb", "diskcache")


@rule(
    "python2-dict-method",
    group="python",
    on=ast.Call,
    triggers=NAMES,
    python2="starts",
    part_of="python2-syntax",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    whole: ast.expr = call
    match call:
        case ast.Call(ast.Attribute(owner, "has_key" as name), [key], []):
            new, code = "__contains__", Code("$key in $owner", key=key, owner=owner)
            if isinstance(test := facts.parent(call), ast.UnaryOp) and isinstance(test.op, ast.Not):
                whole, code = test, Code("$key not in $owner", key=key, owner=owner)
        case ast.Call(ast.Attribute(owner, name), [], []) if name in NAMES[:-1]:
            new = name.removeprefix("iter").removeprefix("view")
            code = Code(f"$owner.{new}()", owner=owner)
            if name.startswith("view"):  # `keys()` would be taken for Python 2's list.
                view = Symbol(f"collections.abc.{new.title()}View")
                code = Code("$view($owner)", view=view, owner=owner)
            elif not is_used_up_at_once(call, facts):
                code = Code("$iter($view)", iter=Symbol("builtins.iter"), view=code)
        case _:
            return
    if not (facts.library_name(owner) or "os.").startswith(("os.", "sys.")):
        return  # It is a library's function.
    is_guarded = facts.is_guarded(call, errors=["AttributeError"], names=[name, new])
    when = {
        "the object is a dict, or another one without this method": _lacks(name, owner, facts),
        "the code has no fallback for this failure": ~is_guarded,
        RUNS_ON_PYTHON_3: facts.dialect.runs_on_python3(call),
    }
    fix = Fix("the new code gives what the removed method gave", [replace(whole, code)])
    yield Finding(call, f"the method `{name}` was removed in Python 3", fix=fix, when=when)


def _lacks(name: str, owner: ast.expr, facts: Facts) -> Answer:
    """Only the project's own classes and a few libraries still have these methods."""
    if (is_a_dict := is_dict(owner, facts)).is_yes:
        return YES
    is_kept = name != "has_key" and any(facts.references.imports(facts.module, k) for k in KEPT_BY)
    is_undefined = ~facts.references.defines(name, facts.file) & known(not is_kept)
    if is_a_dict.is_unknown and facts.dialect.is_python2.is_yes and is_undefined.is_no:
        return UNKNOWN
    if is_a_dict.is_unknown or facts.dialect.is_python2.is_yes:
        is_plain = may_be_python2(facts) and not facts.references.is_named(*KEPT_BY)
        return is_undefined & proven(is_plain)
    values = facts.value(owner).possibilities
    has_lost_it = all(
        each.kind == "instance" or "pandas" in (each.made_by or "") for each in values
    )
    return is_undefined & proven(has_lost_it)
