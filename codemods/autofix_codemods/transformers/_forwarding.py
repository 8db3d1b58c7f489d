"""Which of the library's classes a call gets to, through the project's subclasses."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

from autofix.codemod import (
    NO,
    Answer,
    Facts,
    Options,
    Site,
    all_of,
    is_super,
    known,
    method,
    own_method,
    proven,
)

from ._objects import Class, Kind, classes_named, declares, library_class, receiver

HANDED_ON = "the subclass hands the argument on to the library"
UNSHARED = "only calls like this one read the dict"


def is_partial(call: ast.Call, facts: Facts) -> bool:
    return bool(call.args) and facts.callee(call) == "functools.partial"


def constructed(call: Site, kind: Kind, facts: Facts) -> list[Class]:
    """The classes that a call builds or initialises, if each is of that kind."""
    if not isinstance(call.node, ast.Call):
        return []
    callee = call.node.args[0] if is_partial(call.node, facts.about(call)) else call.node.func
    named = receiver(call) if method(call.node) == "__init__" else call.at(callee)
    classes = classes_named(named, facts)
    return classes if all(library_class(cls, kind, facts) for cls in classes) else []


def loaded(call: Site, facts: Facts) -> list[Class]:
    """The classes whose `from_pretrained` is called, if each is or extends one of the library."""
    classes = classes_named(receiver(call), facts) if method(call.node) == "from_pretrained" else []
    return classes if all(library_class(cls, "", facts) for cls in classes) else []


def reaches_library(
    call: Site, classes: Sequence[Class], keyword: str | None, facts: Facts, name: str = "__init__"
) -> Answer:
    """Whether each override of a method hands on a keyword or, for None, what comes by position."""
    skips_own = is_super(receiver(call).node)
    own = (facts.classes.own(cls)[skips_own:] for cls in classes if isinstance(cls, Site))
    return known(bool(classes)) & all_of(
        _hands_on(owner, name, keyword, facts) for owners in own for owner in owners
    )


def _hands_on(cls: Site, name: str, keyword: str | None, facts: Facts) -> Answer:
    if keyword and declares(cls, keyword, facts):
        return NO
    if not (function := own_method(cls, name)):
        return known(not declares(cls, name, facts))
    if keyword:
        named = cls.module.occurrences(keyword, function)
        is_taken = any(isinstance(each, ast.arg | ast.Constant) for each in named)
    else:
        is_taken = len(function.args.args) > 1
    rest = function.args.kwarg if keyword else function.args.vararg
    if rest is None or is_taken:
        return NO
    is_handed_on, is_only_looked_into = False, True
    for read in facts.defuse.reads_of(cls.at(rest)):
        match list(read.module.ancestors(read.node))[:2]:
            case [ast.keyword(None) | ast.Starred(), call] if method(call) == name:
                is_handed_on = True
            case [
                ast.Subscript() | ast.Compare() | ast.Attribute(_, "get" | "pop" | "setdefault"),
                _,
            ]:
                pass
            case _:
                is_only_looked_into = False
    return known(is_handed_on) & proven(is_only_looked_into)


def is_unshared(options: Options, is_alike: Callable[[Site], Answer]) -> Answer:
    """Whether a dict of options may be edited. `is_alike` judges each other call that gets it."""
    return options.readers.all(lambda it: is_alike(it) if isinstance(it.node, ast.Call) else NO)
