"""Where a project uses one of its autograd functions."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Literal

from autofix.codemod import Facts, Found, Site, is_super

Kind = Literal["called", "stored", "applied", "other"]


class Obstacle(Exception):
    """Why the function cannot be converted by rule."""

    def __init__(self, at: ast.AST | Site, reason: str) -> None:
        self.at, self.reason = at, reason


@dataclass(frozen=True)
class Use:
    kind: Kind
    """`F(a)(x)`; `f = F(a)` where `f` is only ever called; `F.apply`; or anything else."""
    site: Site
    """The instantiation, or else the mention of the class."""
    is_called: bool = False
    """An instance is, or may be, called."""


def uses_of(function: Site, facts: Facts) -> Found[Use]:
    mentions = facts.references.to(function)
    found = [_classify(mention, facts) for mention in mentions]
    missing = max([mentions.missing, *(each.missing for each in found)])
    return Found(tuple(use for each in found for use in each), missing)


def _classify(mention: Site, facts: Facts) -> Found[Use]:
    match parent := mention.module.parent(mention.node):
        case ast.Attribute(_, "apply"):
            return Found((Use("applied", mention),))
        case ast.Call() if parent.func is mention.node:
            return _instance(mention.at(parent), parent, facts)
    return Found(() if parent and is_super(parent) else (Use("other", mention),))


def _instance(site: Site, made: ast.Call, facts: Facts) -> Found[Use]:
    if _is_callee(site):
        return Found((Use("called", site, True),))
    if isinstance(parent := site.module.parent(made), ast.Attribute):
        return Found(
            (Use("applied" if parent.attr == "apply" and not made.args else "other", site),)
        )
    reads = facts.readers(site)
    called = [_is_callee(read) for read in reads]
    may_be_called = any(called) or site in reads.items or not reads.is_complete
    return Found((Use("stored" if all(called) else "other", site, may_be_called),), reads.missing)


def _is_callee(site: Site) -> bool:
    parent = site.module.parent(site.node)
    return isinstance(parent, ast.Call) and parent.func is site.node
