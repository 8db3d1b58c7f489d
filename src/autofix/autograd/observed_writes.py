"""Judges the edits at a write that a run showed to be a fault, though the source does not."""

from __future__ import annotations

import ast

from autofix.autograd.remedies import Choice, Chooser
from autofix.inference.callers import unit_of
from autofix.inference.contexts import ContextBuilder, Question
from autofix.semantic.answers import UNKNOWN, Answer, known
from autofix.semantic.control_flow import control_flow, running_scope
from autofix.semantic.module import Site
from autofix.semantic.scopes import Comprehension, lookup
from autofix.source.file import position

METADATA = frozenset("device dim dtype ndim numel shape size".split())
"""The attributes of a tensor that do not depend on its elements."""


def judge_write(site: Site, builder: ContextBuilder) -> Choice:
    """The first safe edit within the write's statement, or else a read that relies on the write."""
    question = Question(lambda log: True, concerns_fault=True)
    logs = builder.contexts(unit_of(site), question).all
    module, statement = site.module, site.module.statement(site.node)

    def is_here(other: Site) -> bool:
        return other.module is module and module.statement(other.node) is statement

    writes = [write for log in logs for write in log.writes if is_here(write.site)]
    points = {
        (point.kind, point.site): point
        for write in writes
        for ref in write.ref.lineage()
        if (point := ref.copy_point)
        and point.kind in ("augmented", "method", "before")
        and (point.statement is statement or is_here(point.site))
    }
    chooser, conflicting_read = Chooser(builder), None
    for point in sorted(points.values(), key=lambda point: point.kind == "before"):
        choice = chooser.at_point(point, logs)
        if choice.is_safe:
            return choice
        conflicting_read = conflicting_read or choice.conflicting_read
    return Choice(conflicting_read=conflicting_read)


def is_read_later(name: str, site: Site) -> Answer:
    """Whether the elements of what a variable holds at `site` are read through it afterwards."""
    module, function = site.module, running_scope(site)
    scope, bound = lookup(module, name, site.node)
    if not bound or not (scope is function or isinstance(scope, Comprehension)):
        return UNKNOWN  # The variable outlives the call.
    flow = control_flow(module, function)
    mentions = [each for each in module.occurrences(name, scope) if isinstance(each, ast.Name)]
    reads, stores = [], set()
    for node in (each for each in mentions if lookup(module, name, each)[0] is scope):
        outer = module.parent(node)
        if isinstance(node.ctx, ast.Store) and not isinstance(outer, ast.AugAssign):
            stores.add(flow.step_of(site.at(node)))
        elif not (isinstance(outer, ast.Attribute) and outer.attr in METADATA):
            reads.append(site.at(node))
    here = flow.step_of(site)
    later = set() if here in stores else set(flow.after(here, stores.__contains__))
    return known(
        any(
            running_scope(read) is not function
            or flow.step_of(read) in later
            or (flow.step_of(read) is here and position(read.node)[2:] > position(site.node)[2:])
            for read in reads
        )
    )
