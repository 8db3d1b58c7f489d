"""Chooses the smallest edit that keeps what every reference to a tensor sees."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from autofix.analysis.autograd.cuts import CutJudge, Verdict, mends, remedy_at
from autofix.analysis.autograd.fault import Remedy
from autofix.analysis.autograd.hazards import Hazard
from autofix.analysis.autograd.hooks import Hooks
from autofix.analysis.autograd.widening import may_be_number, may_widen
from autofix.analysis.autograd.witnesses import Excuse, is_inside, moves_after
from autofix.analysis.flow import queries
from autofix.analysis.flow.callers import unit_of
from autofix.analysis.flow.contexts import Explorer
from autofix.analysis.flow.events import Cut, Read, Save, Trace, Write
from autofix.analysis.flow.values import Need
from autofix.analysis.module import Site
from autofix.analysis.project import Project
from autofix.analysis.scopes import statements

_MOST_CUTS_JUDGED = 8
_AT_THE_WRITE = ("augmented", "method", "flag")


@dataclass(frozen=True)
class Choice:
    remedies: tuple[Remedy, ...] = ()
    assumption: str = ""
    witness: Site | None = None
    only_on_cpu: bool = False

    @property
    def is_safe(self) -> bool:
        return bool(self.remedies) and not self.assumption


class Chooser:
    def __init__(self, explorer: Explorer, project: Project) -> None:
        self._explorer = explorer
        self._project = project
        self._hooks = Hooks(project, explorer)
        self._judge = CutJudge(explorer, self._hooks)
        self._chosen: set[tuple[str, Site]] = set()

    def choose(self, hazard: Hazard, traces: Sequence[Trace]) -> Choice:
        """`traces` are all those in which the write's function runs."""
        if hazard.kind in ("step", "stale view"):
            return Choice()
        if hazard.kind == "overlap":
            return Choice((Remedy("clone", hazard.cause),))
        if hazard.kind == "leaf":
            return self._for_leaf(hazard, traces)
        choice = self._by_cut(hazard, traces)
        if hazard.saves and not choice.is_safe:
            at_saves = [self._at_save(save, hazard, traces) for save in hazard.saves]
            if all(at_saves):
                return Choice(tuple(dict.fromkeys(filter(None, at_saves))))
        return choice

    def _by_cut(self, hazard: Hazard, traces: Sequence[Trace]) -> Choice:
        write = hazard.write
        fallback, witness = Choice(), hazard.witness
        for cut in self._candidates(hazard)[:_MOST_CUTS_JUDGED]:
            is_write = cut.kind in ("augmented", "method")
            remedy = remedy_at(cut, is_write and may_widen(cut, traces, self._project))
            if remedy is None or (remedy.keeps_dtype and may_be_number(cut, traces)):
                continue
            only_on_cpu = (
                hazard.kind == "saved label"
                and cut.kind == "alias"
                and moves_after(cut, write.thing)
            )
            excuse = _copied_by_gpu if only_on_cpu else _excuse_for(hazard)
            verdict = self._judge.judge(cut, traces, excuse)
            if (
                verdict.is_safe
                and hazard.kind == "expanded"
                and self._may_work(cut, hazard, traces)
            ):
                verdict = Verdict(assumption="the expansion repeats elements on every run")
            if verdict.is_safe:
                self._chosen.add((cut.kind, cut.site))
                others = self._sibling_aliases(hazard, traces) if only_on_cpu else ()
                return Choice((remedy, *others), only_on_cpu=only_on_cpu)
            witness = witness or verdict.witness
            if verdict.assumption and not fallback.remedies:
                fallback = Choice((remedy,), verdict.assumption)
        return fallback if fallback.remedies else Choice(witness=witness)

    def _may_work(self, cut: Cut, hazard: Hazard, traces: Sequence[Trace]) -> bool:
        """To the size that it has, `expand` is a plain view, whose base sees the write."""
        name = getattr(getattr(hazard.cause.node, "func", None), "attr", "")
        is_sized = name.startswith(("expand", "broadcast"))
        return is_sized and self._judge.judge(cut, traces, _unseen_beyond).witness is not None

    def _candidates(self, hazard: Hazard) -> list[Cut]:
        write = hazard.write
        cuts = [t.cut for t in write.thing.lineage() if t.cut and mends(t.cut, hazard)]
        if write.leaf:
            cuts = [cut for cut in cuts if unit_of(cut.site) == unit_of(write.site)]

        def rank(cut: Cut) -> int:
            if (cut.kind, cut.site) in self._chosen:
                return 0
            if hazard.kind == "saved label" and cut.kind == "alias":
                return 1
            if cut.kind in _AT_THE_WRITE:
                return 2
            return (
                4
                if cut.kind == "before" and _is_in_loop(cut) and hazard.kind == "saved result"
                else 3
            )

        return sorted(dict.fromkeys(cuts), key=rank)

    def _sibling_aliases(self, hazard: Hazard, traces: Sequence[Trace]) -> Iterator[Remedy]:
        """A GPU run copies at every move, so each alias that this line writes through is cloned."""
        write = hazard.write
        for other in write.thing.core.base.memory.writes:
            for thing in other.thing.lineage() if other.site == write.site else ():
                cut = thing.cut
                if cut and cut.kind == "alias" and moves_after(cut, other.thing):
                    if self._judge.judge(cut, traces, _copied_by_gpu).is_safe:
                        yield Remedy("clone", cut.site)
                    break

    def _at_save(self, save: Save, hazard: Hazard, traces: Sequence[Trace]) -> Remedy | None:
        """A copy for the saving operation changes nothing but what is saved."""
        home = unit_of(hazard.write.site)
        if unit_of(save.site) != home:
            # Better at the call than inside a layer that other code uses too.
            for thing in list(save.thing.lineage())[::-1]:
                cut = thing.cut
                if (
                    cut
                    and cut.kind == "expression"
                    and not is_inside(hazard.write.thing, cut)
                    and self._judge.judge(cut, traces).is_safe
                ):
                    return Remedy("clone", cut.site)
        operand = save.operand
        if operand is None or isinstance(getattr(operand.node, "ctx", None), ast.Store):
            return None
        if self._hooks.sees_input(save.site, hazard.trace):
            return None
        shown = queries.value_of(self._explorer, operand, follow_callers=True)
        if all(each.kind == "tensor" or each.is_layer_output for each in shown.possibilities):
            return Remedy("clone", operand)
        return None

    def _for_leaf(self, hazard: Hazard, traces: Sequence[Trace]) -> Choice:
        write = hazard.write
        takes_gradient = write.value_need >= Need.LIKELY and write.value_from_layer
        untracked = _under_no_grad(write, traces)
        if not takes_gradient and not write.in_forward and _may_collect(write):
            choice = self._by_cut(hazard, traces)
            is_sum = write.operation in ("add", "sub") and write.value_need >= Need.LIKELY
            if choice.is_safe and not is_sum:
                return Choice(choice.remedies, "the leaf collects results, and is not trained")
            return choice
        if not write.in_forward and not takes_gradient and not _feeds_result(write):
            return Choice(untracked)
        choice = self._by_cut(hazard, traces)
        if choice.is_safe and write.value_need < Need.LIKELY:
            return Choice(choice.remedies, "the stored parameter is not meant to change")
        if choice.remedies or takes_gradient or not untracked:
            return choice
        return Choice(
            untracked, "the stored parameter is meant to change, with no gradient through this line"
        )


def _is_in_loop(cut: Cut) -> bool:
    return any(isinstance(n, ast.For | ast.While) for n in cut.site.module.ancestors(cut.site.node))


def _copied_by_gpu(cut: Cut, write: Write, read: Read) -> bool:
    return moves_after(cut, write.thing)


def _beyond_expansion(cut: Cut, write: Write, read: Read) -> bool:
    """The write never worked on repeated elements, so nothing can rely on it reaching the base."""
    if write.thing.core.expansion is None and not is_inside(write.thing, cut):
        return False
    return not any(thing.core.expansion for thing in read.thing.lineage())


def _unseen_beyond(cut: Cut, write: Write, read: Read) -> bool:
    is_seen = read.site is not None and not read.thing.core.base.is_state
    return not is_seen and _beyond_expansion(cut, write, read)


def _excuse_for(hazard: Hazard) -> Excuse | None:
    if hazard.kind == "expanded":
        return _beyond_expansion
    if hazard.kind != "leaf":
        return None
    end = next((b.time for b in hazard.trace.backwards if b.time > hazard.write.time), None)

    def outlives_the_pass(cut: Cut, write: Write, read: Read) -> bool:
        """Autograd never let a pass change its parameters, so only reads within it count."""
        if not is_inside(write.thing, cut) or read.site is None:
            return True
        in_this_pass = cut in hazard.trace.cuts and cut.time <= hazard.write.time
        return not in_this_pass or (end is not None and read.time > end)

    return outlives_the_pass


def _may_collect(write: Write) -> bool:
    """A new, unused leaf takes a value that may be trained, which `no_grad` would cut off."""
    base = write.thing.core.base
    memory = base.memory
    if not write.value_need or base.is_state or memory.is_argument or ".grad" in write.site.text:
        return False
    writing = {other.site for other in memory.writes}
    return not any(r.time < memory.writes[0].time and r.site not in writing for r in memory.reads)


def _feeds_result(write: Write) -> bool:
    """The function goes on to compute with the leaf and returns something, as a `forward` would."""
    unit = unit_of(write.site)
    body = getattr(unit.node, "body", [])
    returns = any(isinstance(s, ast.Return) and s.value for s in statements(body))
    reads = [
        r
        for r in write.thing.core.base.memory.reads
        if r.tracked and r.time > write.time and r.site
    ]
    writing = {other.site for other in write.thing.core.base.memory.writes}
    is_training_loop = ".backward(" in unit.module.source.segment(unit.node)
    return (
        returns
        and not is_training_loop
        and any(r.site not in writing and r.site and unit_of(r.site) == unit for r in reads)
    )


def _under_no_grad(write: Write, traces: Sequence[Trace]) -> tuple[Remedy, ...]:
    """One block for the write and the leaf updates next to it."""
    module = write.site.module
    updates = {
        module.statement(other.site.node)
        for trace in traces
        for other in trace.writes
        if other.site.module is module
        and other.leaf
        and other.tracked
        and not other.value_from_layer
        and (other.site == write.site or not _may_collect(other))
        and _stands_alone(other)
    }
    if not _stands_alone(write):
        return ()
    statement = module.statement(write.site.node)
    block = module.block(statement)
    first = last = block.index(statement)
    while first and block[first - 1] in updates:
        first -= 1
    while last + 1 < len(block) and block[last + 1] in updates:
        last += 1
    return (Remedy("no_grad", write.site.at(block[first]), tuple(block[first : last + 1])),)


def _stands_alone(write: Write) -> bool:
    """Its statement does nothing else that `no_grad` would change."""
    statement = write.site.module.statement(write.site.node)
    if isinstance(statement, ast.Assign):
        return all(isinstance(target, ast.Subscript) for target in statement.targets)
    if isinstance(statement, ast.Expr):
        node = statement.value
        while (
            node is not write.site.node
            and isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
        ):
            node = node.func.value
        return node is write.site.node
    return isinstance(statement, ast.AugAssign) and statement is write.site.node
