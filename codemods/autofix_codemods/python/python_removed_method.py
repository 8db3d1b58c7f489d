"""`Element.getchildren`, `Element.getiterator` and `Thread.isAlive` were removed.

lxml still has the first two, so a project that uses it is left alone, as is one that defines a
method of such a name.

Example:
    - for box in annotation.getchildren():
    + for box in list(annotation):

Safety:
    Safe.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Symbol, change_call, method, replace, rule

NAMES = ("getchildren", "getiterator", "isAlive")


@rule("python-removed-method", group="python", on=ast.Call, triggers=NAMES, breaks_in="python 3.9")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = method(call)
    if name not in NAMES or not isinstance(call.func, ast.Attribute):
        return
    if not _may_be_standard(name, facts):
        return
    new = "is_alive" if name == "isAlive" else "iter"
    is_guarded = facts.is_guarded(call, errors=["AttributeError"], names=[name, new])
    when = {
        "the project does not define the method": ~facts.references.defines(name, facts.file),
        "the code has no fallback": ~is_guarded,
    }
    owner, listed = call.func.value, Symbol("builtins.list")
    if name == "isAlive":
        edit = change_call(call, callee=Code("$thread.is_alive", thread=owner))
    elif name == "getiterator":
        around = Code("$list($call)", list=listed)
        edit = change_call(call, callee=Code("$tree.iter", tree=owner), around=around)
    else:
        edit = replace(call, Code("$list($element)", list=listed, element=owner))
    fix = Fix("it gives the same result", [edit])
    yield Finding(call, f"the method `{name}` was removed in Python 3.9", fix=fix, when=when)


def _may_be_standard(name: str, facts: Facts) -> bool:
    """The file's own imports decide between `xml` and lxml, and else the project's do."""
    is_named = facts.references.is_named
    if name == "isAlive":
        return is_named("threading")
    imported = [each for each in ("xml", "lxml") if facts.references.imports(facts.module, each)]
    return imported == ["xml"] if imported else is_named("xml") and not is_named("lxml")
