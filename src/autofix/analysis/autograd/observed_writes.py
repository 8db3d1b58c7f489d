"""Judges the edits at a write that a run showed to be a fault, though the source does not."""

from __future__ import annotations

from autofix.analysis.autograd.cuts import CutJudge, remedy_at
from autofix.analysis.autograd.fault import Remedy
from autofix.analysis.autograd.hooks import Hooks
from autofix.analysis.autograd.widening import may_be_number, may_widen
from autofix.analysis.facts import Facts
from autofix.analysis.flow.callers import unit_of
from autofix.analysis.flow.contexts import Explorer, Question
from autofix.analysis.module import Site


def judge_write(site: Site, facts: Facts) -> tuple[list[Remedy], Site | None]:
    """The safe edits within the write's statement, and a read that relies on the write."""
    explorer = Explorer(facts.project, facts.names, facts.guards)
    question = Question(lambda trace: True, concerns_fault=True)
    traces = explorer.contexts(unit_of(site), question).all
    module, statement = site.module, site.module.statement(site.node)

    def is_here(other: Site) -> bool:
        return other.module is module and module.statement(other.node) is statement

    writes = [write for trace in traces for write in trace.writes if is_here(write.site)]
    cuts = {
        (cut.kind, cut.site): cut
        for write in writes
        for thing in write.thing.lineage()
        if (cut := thing.cut)
        and cut.kind in ("augmented", "method", "before")
        and (cut.statement is statement or is_here(cut.site))
    }
    judge, safe, witness = CutJudge(explorer, Hooks(facts.project, explorer)), [], None
    for cut in sorted(cuts.values(), key=lambda cut: cut.kind == "before"):
        verdict = judge.judge(cut, traces)
        witness = witness or verdict.witness
        widens = cut.kind != "before" and may_widen(cut, traces, facts.project)
        if widens and may_be_number(cut, traces):
            continue
        if verdict.is_safe and (remedy := remedy_at(cut, widens)):
            safe.append(remedy)
    return safe, None if safe else witness
