"""Which of the library's classes a call gets to, through the project's subclasses."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace

from autofix.codemod import (
    NO,
    Answer,
    Facts,
    Finding,
    Option,
    Site,
    all_of,
    call_on,
    is_super,
    known,
    method,
    options_of,
    own_method,
    proven,
)

from ._objects import Class, Kind, declares, library_class, receiver

HANDED_ON = "the subclass hands the argument on to the library"


def is_partial(call: ast.Call, facts: Facts) -> bool:
    return bool(call.args) and facts.callee(call) == "functools.partial"


@dataclass(frozen=True)
class LibraryMethod:
    """The constructor, or a class method, of one kind of the library's classes."""

    kind: Kind
    name: str = "__init__"

    def classes(self, call: Site, facts: Facts) -> list[Class]:
        """The classes on which a call invokes the method, if each is of that kind."""
        if method(call.node) == self.name:
            named = receiver(call)
        elif isinstance(node := call.node, ast.Call) and self.name == "__init__":
            named = call.at(node.args[0] if is_partial(node, facts.about(call)) else node.func)
        else:
            return []
        classes = facts.instances.classes_named(named)
        return classes if all(library_class(cls, self.kind, facts) for cls in classes) else []

    def gets(self, call: Site, keyword: str | None, facts: Facts) -> Answer:
        return reaches_library(call, self.classes(call, facts), self.name, keyword, facts)

    def in_dict(self, finding: Finding, option: Option, call: Site, facts: Facts) -> Finding:
        return in_dict(finding, option, call, lambda c: self.gets(c, option.name, facts), facts)


FROM_PRETRAINED = LibraryMethod("", "from_pretrained")


def in_dict(
    finding: Finding, option: Option, call: Site, gets_it: Callable[[Site], Answer], facts: Facts
) -> Finding:
    """Adds what must hold for a finding about a keyword that a call takes from a dict.

    `gets_it` says whether a call passes that keyword to the library.
    """
    options = options_of(call, facts.defuse)
    is_private = options.readers.all(
        lambda it: gets_it(it) if isinstance(it.node, ast.Call) else NO
    )
    fix = finding.fix and finding.fix.given("the dict serves no other purpose", is_private)
    when = {"the library gets the keyword": gets_it(call) & options.holds(option.name)}
    advice = "" if fix and fix.holds.is_yes else finding.advice
    return replace(finding, fix=fix, advice=advice, when=when)


def reaches_library(
    call: Site, classes: list[Class], name: str, keyword: str | None, facts: Facts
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
    reads = facts.defuse.reads_of(cls.at(rest))
    others = [read for read in reads if not _is_spread_into(read, name)]
    return known(len(others) < len(reads.items)) & proven(all(map(_is_looked_into, others)))


def _is_spread_into(read: Site, name: str) -> bool:
    star, call, *_ = read.module.ancestors(read.node)
    return isinstance(star, ast.keyword | ast.Starred) and method(call) == name


def _is_looked_into(read: Site) -> bool:
    is_read = isinstance(read.module.parent(read.node), ast.Subscript | ast.Compare)
    return is_read or method(call_on(read)) in ("get", "pop", "setdefault")
