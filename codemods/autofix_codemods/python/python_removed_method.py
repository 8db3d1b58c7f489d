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

from autofix.codemod import Code, Facts, Finding, Symbol, change_call, method, replace, rule, safe
from autofix_codemods._written import is_probed, project_defines

NAMES = ("getchildren", "getiterator", "isAlive")


@rule("python-removed-method", group="python", on=ast.Call, triggers=NAMES, breaks_in="python 3.9")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = method(call)
    if name not in NAMES or not isinstance(call.func, ast.Attribute):
        return
    if project_defines(name, facts) or not _is_of_the_standard_library(name, facts):
        return
    if is_probed(call, "is_alive" if name == "isAlive" else "iter", facts):
        return
    owner, listed = call.func.value, Symbol("builtins.list")
    if name == "isAlive":
        edit = change_call(call, callee=Code("$thread.is_alive", thread=owner))
    elif name == "getiterator":
        around = Code("$list($call)", list=listed)
        edit = change_call(call, callee=Code("$tree.iter", tree=owner), around=around)
    else:
        edit = replace(call, Code("$list($element)", list=listed, element=owner))
    fix = safe("it gives the same result", edit)
    yield Finding(call, f"the method `{name}` was removed in Python 3.9", fix=fix)


def _is_of_the_standard_library(name: str, facts: Facts) -> bool:
    mentioning, words = facts.project.mentioning, facts.module.words
    if name == "isAlive":
        return bool(mentioning("threading"))
    if b"lxml" in words or b"xml" in words:
        return b"lxml" not in words
    return bool(mentioning("xml")) and not mentioning("lxml")
