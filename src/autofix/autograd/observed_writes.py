"""Judges the edits at a write that a run showed to be a fault, though the source does not."""

from __future__ import annotations

from autofix.autograd.copy_points import CopyPointJudge, remedy_at
from autofix.autograd.fault import Remedy
from autofix.autograd.hooks import Hooks
from autofix.autograd.widening import may_be_number, may_widen
from autofix.inference.callers import unit_of
from autofix.inference.contexts import ContextBuilder, Question
from autofix.semantic.module import Site


def judge_write(site: Site, builder: ContextBuilder) -> tuple[list[Remedy], Site | None]:
    """The safe edits within the write's statement, and a read that relies on the write."""
    project = builder.names.project
    question = Question(lambda log: True, concerns_fault=True)
    logs = builder.contexts(unit_of(site), question).all
    module, statement = site.module, site.module.statement(site.node)

    def is_here(other: Site) -> bool:
        return other.module is module and module.statement(other.node) is statement

    writes = [write for log in logs for write in log.writes if is_here(write.site)]
    copy_points = {
        (point.kind, point.site): point
        for write in writes
        for ref in write.ref.lineage()
        if (point := ref.copy_point)
        and point.kind in ("augmented", "method", "before")
        and (point.statement is statement or is_here(point.site))
    }
    judge, safe, conflicting_read = CopyPointJudge(builder, Hooks(project, builder)), [], None
    for point in sorted(copy_points.values(), key=lambda point: point.kind == "before"):
        verdict = judge.judge(point, logs)
        conflicting_read = conflicting_read or verdict.conflicting_read
        widens = point.kind != "before" and may_widen(point, logs, project)
        if widens and may_be_number(point, logs):
            continue
        if verdict.is_safe and (remedy := remedy_at(point, widens)):
            safe.append(remedy)
    return safe, None if safe else conflicting_read
