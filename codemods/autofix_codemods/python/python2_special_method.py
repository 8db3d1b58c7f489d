"""Python 3 does not call `next`, `__div__`, `__nonzero__` or `__cmp__`, nor read `__metaclass__`.

A class that has only the old method cannot be looped over or divided, and is silently always true.
The fix gives the method its new name as well, so calls of the old one go on working. A class of
Python 2 that has only `__eq__` gets the `__hash__` and the `!=` that it had.

Example:
      def next(self):
          return self.read_batch()
    + __next__ = next

Safety:
    Safe in a file that only Python 2 could run. Elsewhere the method may be unused, or the code
    may rely on Python 3 ignoring it. `__cmp__`, `__getslice__` and `__metaclass__` are reported.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

import ast
from collections.abc import Iterator
from functools import partial

from autofix.codemod import Code, Facts, Finding, Fix, Site, insert_after, last_name, proven, rule
from autofix_codemods.python._python2 import RAN_ON_PYTHON_2, may_be_python2, says_python2

NEW_NAMES = {
    "next": "__next__",
    "__nonzero__": "__bool__",
    "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__",
    "__idiv__": "__itruediv__",
}
SLICING = ("__getslice__", "__setslice__")
BESIDE_EQUALITY = {
    "__hash__": ("object.__hash__", "a class with only `__eq__` can no longer be hashed"),
    "__ne__": ("lambda self, other: NotImplemented", "`!=` now uses `__eq__`, not the identity"),
}


@rule(
    "python2-special-method",
    group="python",
    on=ast.ClassDef,
    triggers=(*NEW_NAMES, "__cmp__", "__metaclass__", "__eq__", *SLICING),
    applies=may_be_python2,
    python2="differs",
)
def check(node: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    cls, classes = facts.site(node), facts.classes
    declared = partial(classes.declared, cls)
    when = {RAN_ON_PYTHON_2: facts.dialect.is_python2}
    if (compare := declared("__cmp__")) and not declared("__eq__"):
        advice = "Define `__eq__` and `__lt__`, and add `functools.total_ordering`."
        yield Finding(
            _statement(compare), "`__cmp__` is no longer called", advice=advice, when=when
        )
    # Without ABCMeta a class loses only a check, and much Python 3 code runs that way.
    if (
        (meta := declared("__metaclass__"))
        and not node.keywords
        and last_name(meta.node) != "ABCMeta"
    ):
        advice = "Write it after the bases, as `metaclass=`."
        yield Finding(_statement(meta), "`__metaclass__` has no effect", advice=advice, when=when)
    if says_python2(facts):
        yield from _new_defaults(cls, facts)
    for old, new in NEW_NAMES.items():
        if not (member := declared(old)) or node.decorator_list or _may_have(new, cls, facts):
            continue
        if old == "next" and not _returns_self(declared("__iter__")):
            continue
        heirs = classes.subclasses(cls)
        is_final = heirs.is_complete and not any(classes.declared(each, old) for each in heirs)
        requires = {f"no subclass has its own `{old}`": proven(is_final)}
        edit = insert_after(_statement(member), Code(f"{new} = {old}"))
        fix = Fix("the same method is called under its new name", [edit], requires)
        # An iterator without `__next__` raises, so it is a fault in any file.
        is_fault = {} if old == "next" else when
        yield Finding(
            _statement(member), f"Python 3 calls `{new}`, not `{old}`", fix=fix, when=is_fault
        )


def _new_defaults(cls: Site, facts: Facts) -> Iterator[Finding]:
    """Python 3 code has these methods too, so they count only with a sign of Python 2."""
    declared = partial(facts.classes.declared, cls)
    when = {RAN_ON_PYTHON_2: facts.dialect.is_python2}
    # Only a built-in sequence slices silently without them. Other classes get the slice as a key.
    if {"builtins.list", "builtins.tuple"}.intersection(facts.classes.library_bases(cls)):
        for name in filter(declared, SLICING):
            advice = "Handle slices in `__getitem__` and `__setitem__`."
            message = f"`{name}` is no longer called"
            yield Finding(_statement(declared(name) or cls), message, advice=advice, when=when)
    equality, is_plain = declared("__eq__"), not getattr(cls.node, "decorator_list", ())
    if equality and is_plain and not facts.classes.member(cls, "__cmp__"):
        for name, (default, message) in BESIDE_EQUALITY.items():
            if not _may_have(name, cls, facts):
                edit = insert_after(_statement(equality), Code(f"{name} = {default}"))
                fix = Fix("the added line gives the class what Python 2 gave it by default", [edit])
                yield Finding(_statement(equality), message, fix=fix, when=when)


def _statement(member: Site) -> ast.stmt:
    return member.module.statement(member.node)


def _may_have(name: str, cls: Site, facts: Facts) -> bool:
    """Whether the class, one of its bases or an assignment may supply the method."""
    is_shown = all(isinstance(each, Site) for each in facts.classes.order(cls))
    if name in NEW_NAMES.values() and name != "__next__":  # A base's would now silently take over.
        is_shown |= facts.dialect.is_python2.is_yes
    stores = facts.references.attributes(name, ast.Store, cls)
    return not is_shown or bool(facts.classes.member(cls, name) or stores.items)


def _returns_self(method: Site | None) -> bool:
    match method and method.node:
        case ast.FunctionDef(body=[*_, ast.Return(ast.Name("self"))]):
            return True
    return False
