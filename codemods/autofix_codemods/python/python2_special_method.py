"""Python 3 does not call `next`, `__div__`, `__nonzero__` or `__cmp__`, nor read `__metaclass__`.

A class that has only the old method cannot be looped over or divided, and is silently always true.
The fix gives the method its new name as well, so calls of the old one go on working.

Example:
      def next(self):
          return self.read_batch()
    + __next__ = next

Safety:
    Safe in a file that had Python 2 syntax. Elsewhere the method may be unused, or the code may
    rely on Python 3 ignoring it. `__cmp__` and `__metaclass__` are only reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Severity, Site, insert_after, rule, safe, unsafe
from autofix_codemods.python._python2 import may_be_python2, was_translated

NEW_NAMES = {
    "next": "__next__",
    "__nonzero__": "__bool__",
    "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__",
    "__idiv__": "__itruediv__",
}
TRIGGERS = (*NEW_NAMES, "__cmp__", "__metaclass__")


@rule("python2-special-method", group="python", on=ast.Module, triggers=TRIGGERS)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    if not may_be_python2(facts):
        return
    lines = facts.module.lines_holding(["def next(", *TRIGGERS[1:]])
    for owner in facts.module.nodes_on(lines):
        if isinstance(owner, ast.ClassDef):
            yield from _findings(owner, facts)


def _findings(owner: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    members = {_name(member): member for member in owner.body}
    severity: Severity = "error" if was_translated(facts) else "warning"
    if "__cmp__" in members and members.keys().isdisjoint(("__lt__", "__eq__")):
        advice = "Define `__eq__` and `__lt__`, and add `functools.total_ordering`."
        yield Finding(
            members["__cmp__"], "`__cmp__` is no longer called", [], None, severity, advice
        )
    metaclass = members.get("__metaclass__")
    # Without ABCMeta a class loses only a check, and much Python 3 code runs that way.
    if metaclass and not owner.keywords and "ABCMeta" not in ast.unparse(metaclass):
        advice = "Write it after the bases, as `metaclass=`."
        yield Finding(metaclass, "`__metaclass__` has no effect", [], None, severity, advice)
    for old, new in NEW_NAMES.items():
        if old not in members or new in members or not _bases_are_known(owner, new, facts):
            continue
        is_next = old == "next"
        if is_next and not _is_own_iterator(members.get("__iter__")):
            continue
        edit = insert_after(members[old], Code(f"{new} = {old}"))
        fix = safe("the same method is called", edit)
        if is_next and _has_subclass(owner, facts):
            fix = unsafe("no subclass has a `next` of its own", edit)
        elif severity == "warning" and not is_next:
            fix = unsafe("the file was written for Python 2", edit)
        level: Severity = "error" if fix.holds.is_yes else severity
        yield Finding(members[old], f"Python 3 calls `{new}`, not `{old}`", [], fix, level)


def _name(member: ast.stmt) -> str:
    targets = getattr(member, "targets", [None])
    return getattr(member, "name", None) or getattr(targets[0], "id", "")


def _is_own_iterator(method: ast.stmt | None) -> bool:
    return isinstance(method, ast.FunctionDef) and ast.unparse(method.body[-1]) == "return self"


def _bases_are_known(owner: ast.ClassDef, new: str, facts: Facts) -> bool:
    """A base class, or the code around, may supply the new name."""
    bases = [facts.resolve(base) for base in owner.bases if ast.unparse(base) != "object"]
    modules = [facts.module, *(base.module for base in bases if isinstance(base, Site))]
    if f".{new} =" in facts.module.source.text or owner.decorator_list:
        return False
    is_inherited = bool(bases) and any(f"def {new}(" in each.source.text for each in modules)
    return len(modules) > len(bases) and not is_inherited


def _has_subclass(owner: ast.ClassDef, facts: Facts) -> bool:
    modules = filter(None, map(facts.project.module, facts.project.mentioning(owner.name)))
    return any(
        isinstance(node, ast.ClassDef)
        and any(ast.unparse(base).endswith(owner.name) for base in node.bases)
        and "next" in map(_name, node.body)
        for module in modules
        for node in module.nodes_on(module.lines_naming(owner.name))
    )
