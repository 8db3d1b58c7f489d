"""Dicts have no `iteritems`, `iterkeys`, `itervalues` or `has_key`.

A project that defines a method of such a name is left alone, as is a call that has a fallback.

Example:
    - for name, weight in state.iteritems():
    + for name, weight in state.items():

Safety:
    Safe, unless the object may be a library's that kept the method. In a file that tells Python 2
    from 3, a call under a condition gets a warning.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Symbol, method, replace, rule, safe, unsafe
from autofix_codemods._written import is_probed, project_defines
from autofix_codemods.python._dicts import is_dict
from autofix_codemods.python._python2 import may_be_guarded, may_be_python2, was_translated

NAMES = ("iteritems", "iterkeys", "itervalues", "has_key")


@rule("python2-dict-method", group="python", on=ast.Call, triggers=NAMES)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = method(call)
    if name not in NAMES or not isinstance(call.func, ast.Attribute) or call.keywords:
        return
    is_function = not (facts.library_name(call.func) or "os.").startswith(("os.", "sys."))
    if len(call.args) != (name == "has_key") or is_function:
        return
    new, owner = name.removeprefix("iter"), call.func.value
    if project_defines(name, facts) or is_probed(call, "__contains__" if call.args else new, facts):
        return
    # Some libraries kept these names.
    if not call.args and facts.module.words & {b"lmdb", b"rocksdb", b"diskcache"}:
        return
    if call.args:
        code = Code("$key in $owner", key=call.args[0], owner=owner)
    elif getattr(facts.parent(call), "iter", None) is call:
        code = Code(f"$owner.{new}()", owner=owner)
    else:
        code = Code(f"$iter($owner.{new}())", iter=Symbol("builtins.iter"), owner=owner)
    message = f"the method `{name}` was removed in Python 3"
    if doubt := may_be_guarded(call, facts) or _may_have_it(owner, facts):
        yield Finding(call, message, fix=unsafe(doubt, replace(call, code)), severity="warning")
    else:
        yield Finding(call, message, fix=safe("it gives the same result", replace(call, code)))


def _may_have_it(owner: ast.expr, facts: Facts) -> str:
    known = was_translated(facts) or is_dict(owner, facts)
    if known is None:
        return "" if may_be_python2(facts) else "it is a dict"
    return "" if known or _lost_it(owner, facts) else "it is a dict"


def _lost_it(owner: ast.expr, facts: Facts) -> bool:
    """pandas dropped `iteritems` too, and a project's class does not define it."""
    found = facts.value(owner).possibilities
    return all(each.kind == "instance" or "pandas" in (each.made_by or "") for each in found)
