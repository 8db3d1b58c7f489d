"""Chooses the smallest edit that keeps what every reference to a tensor sees."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from autofix.autograd.conflicting_reads import Excuse, is_inside, moves_after
from autofix.autograd.copy_points import CopyPointJudge, Verdict, mends, remedy_at
from autofix.autograd.fault import Remedy
from autofix.autograd.hazards import Hazard
from autofix.autograd.hooks import Hooks
from autofix.autograd.widening import may_be_number, may_widen
from autofix.inference import queries
from autofix.inference.callers import unit_of
from autofix.inference.contexts import ContextBuilder
from autofix.inference.events import CopyPoint, EventLog, Read, Save, Write
from autofix.inference.values import NeedsGrad
from autofix.semantic.module import Site
from autofix.semantic.project import Project
from autofix.semantic.scopes import statements

_MOST_POINTS_JUDGED = 8
_AT_THE_WRITE = ("augmented", "method", "flag")


@dataclass(frozen=True)
class Choice:
    remedies: tuple[Remedy, ...] = ()
    assumption: str = ""
    conflicting_read: Site | None = None
    only_on_cpu: bool = False

    @property
    def is_safe(self) -> bool:
        return bool(self.remedies) and not self.assumption


class Chooser:
    def __init__(self, builder: ContextBuilder, project: Project) -> None:
        self._builder = builder
        self._project = project
        self._hooks = Hooks(project, builder)
        self._judge = CopyPointJudge(builder, self._hooks)
        self._chosen: set[tuple[str, Site]] = set()

    def choose(self, hazard: Hazard, logs: Sequence[EventLog]) -> Choice:
        """`traces` are all those in which the write's function runs."""
        if hazard.kind in ("step", "stale view"):
            return Choice()
        if hazard.kind == "overlap":
            return Choice((Remedy("clone", hazard.cause),))
        if hazard.kind == "leaf":
            return self._for_leaf(hazard, logs)
        choice = self._by_copy_point(hazard, logs)
        if hazard.saves and not choice.is_safe:
            at_saves = [self._at_save(save, hazard, logs) for save in hazard.saves]
            if all(at_saves):
                return Choice(tuple(dict.fromkeys(filter(None, at_saves))))
        return choice

    def _by_copy_point(self, hazard: Hazard, logs: Sequence[EventLog]) -> Choice:
        write = hazard.write
        fallback, conflicting_read = Choice(), hazard.conflicting_read
        for point in self._candidates(hazard)[:_MOST_POINTS_JUDGED]:
            is_write = point.kind in ("augmented", "method")
            remedy = remedy_at(point, is_write and may_widen(point, logs, self._project))
            if remedy is None or (remedy.keeps_dtype and may_be_number(point, logs)):
                continue
            only_on_cpu = (
                hazard.kind == "saved label"
                and point.kind == "alias"
                and moves_after(point, write.ref)
            )
            excuse = _copied_by_gpu if only_on_cpu else _excuse_for(hazard)
            verdict = self._judge.judge(point, logs, excuse)
            if (
                verdict.is_safe
                and hazard.kind == "expanded"
                and self._may_work(point, hazard, logs)
            ):
                verdict = Verdict(assumption="the expansion repeats elements on every run")
            if verdict.is_safe:
                self._chosen.add((point.kind, point.site))
                others = self._sibling_aliases(hazard, logs) if only_on_cpu else ()
                return Choice((remedy, *others), only_on_cpu=only_on_cpu)
            conflicting_read = conflicting_read or verdict.conflicting_read
            if verdict.assumption and not fallback.remedies:
                fallback = Choice((remedy,), verdict.assumption)
        return fallback if fallback.remedies else Choice(conflicting_read=conflicting_read)

    def _may_work(self, point: CopyPoint, hazard: Hazard, logs: Sequence[EventLog]) -> bool:
        """To the size that it has, `expand` is a plain view, whose base sees the write."""
        name = getattr(getattr(hazard.cause.node, "func", None), "attr", "")
        is_sized = name.startswith(("expand", "broadcast"))
        return (
            is_sized and self._judge.judge(point, logs, _unseen_beyond).conflicting_read is not None
        )

    def _candidates(self, hazard: Hazard) -> list[CopyPoint]:
        write = hazard.write
        copy_points = [
            t.copy_point
            for t in write.ref.lineage()
            if t.copy_point and mends(t.copy_point, hazard)
        ]
        if write.leaf:
            copy_points = [
                point for point in copy_points if unit_of(point.site) == unit_of(write.site)
            ]

        def rank(point: CopyPoint) -> int:
            if (point.kind, point.site) in self._chosen:
                return 0
            if hazard.kind == "saved label" and point.kind == "alias":
                return 1
            if point.kind in _AT_THE_WRITE:
                return 2
            return (
                4
                if point.kind == "before" and _is_in_loop(point) and hazard.kind == "saved result"
                else 3
            )

        return sorted(dict.fromkeys(copy_points), key=rank)

    def _sibling_aliases(self, hazard: Hazard, logs: Sequence[EventLog]) -> Iterator[Remedy]:
        """A GPU run copies at every move, so each alias that this line writes through is cloned."""
        write = hazard.write
        for other in write.ref.obj.meta.storage.writes:
            for ref in other.ref.lineage() if other.site == write.site else ():
                point = ref.copy_point
                if point and point.kind == "alias" and moves_after(point, other.ref):
                    if self._judge.judge(point, logs, _copied_by_gpu).is_safe:
                        yield Remedy("clone", point.site)
                    break

    def _at_save(self, save: Save, hazard: Hazard, logs: Sequence[EventLog]) -> Remedy | None:
        """A copy for the saving operation changes nothing but what is saved."""
        home = unit_of(hazard.write.site)
        if unit_of(save.site) != home:
            # Better at the call than inside a layer that other code uses too.
            for ref in list(save.ref.lineage())[::-1]:
                point = ref.copy_point
                if (
                    point
                    and point.kind == "expression"
                    and not is_inside(hazard.write.ref, point)
                    and self._judge.judge(point, logs).is_safe
                ):
                    return Remedy("clone", point.site)
        operand = save.operand
        if operand is None or isinstance(getattr(operand.node, "ctx", None), ast.Store):
            return None
        if self._hooks.sees_input(save.site, hazard.log):
            return None
        inferred = queries.value_of(self._builder, operand, follow_callers=True)
        if all(each.kind == "tensor" or each.is_layer_output for each in inferred.possibilities):
            return Remedy("clone", operand)
        return None

    def _for_leaf(self, hazard: Hazard, logs: Sequence[EventLog]) -> Choice:
        write = hazard.write
        takes_gradient = write.value_need >= NeedsGrad.LIKELY and write.value_from_layer
        untracked = _under_no_grad(write, logs)
        if not takes_gradient and not write.in_forward and _may_collect(write):
            choice = self._by_copy_point(hazard, logs)
            is_sum = write.operation in ("add", "sub") and write.value_need >= NeedsGrad.LIKELY
            if choice.is_safe and not is_sum:
                return Choice(choice.remedies, "the leaf collects results, and is not trained")
            return choice
        if not write.in_forward and not takes_gradient and not _feeds_result(write):
            return Choice(untracked)
        choice = self._by_copy_point(hazard, logs)
        if choice.is_safe and write.value_need < NeedsGrad.LIKELY:
            return Choice(choice.remedies, "the stored parameter is not meant to change")
        if choice.remedies or takes_gradient or not untracked:
            return choice
        return Choice(
            untracked, "the stored parameter is meant to change, with no gradient through this line"
        )


def _is_in_loop(point: CopyPoint) -> bool:
    return any(
        isinstance(n, ast.For | ast.While) for n in point.site.module.ancestors(point.site.node)
    )


def _copied_by_gpu(point: CopyPoint, write: Write, read: Read) -> bool:
    return moves_after(point, write.ref)


def _beyond_expansion(point: CopyPoint, write: Write, read: Read) -> bool:
    """The write never worked on repeated elements, so nothing can rely on it reaching the base."""
    if write.ref.obj.expansion is None and not is_inside(write.ref, point):
        return False
    return not any(ref.obj.expansion for ref in read.ref.lineage())


def _unseen_beyond(point: CopyPoint, write: Write, read: Read) -> bool:
    is_seen = read.site is not None and not read.ref.obj.meta.is_state
    return not is_seen and _beyond_expansion(point, write, read)


def _excuse_for(hazard: Hazard) -> Excuse | None:
    if hazard.kind == "expanded":
        return _beyond_expansion
    if hazard.kind != "leaf":
        return None
    end = next((b.time for b in hazard.log.backwards if b.time > hazard.write.time), None)

    def outlives_the_pass(point: CopyPoint, write: Write, read: Read) -> bool:
        """Autograd never let a pass change its parameters, so only reads within it count."""
        if not is_inside(write.ref, point) or read.site is None:
            return True
        in_this_pass = point in hazard.log.copy_points and point.time <= hazard.write.time
        return not in_this_pass or (end is not None and read.time > end)

    return outlives_the_pass


def _may_collect(write: Write) -> bool:
    """A new, unused leaf takes a value that may be trained, which `no_grad` would cut off."""
    meta = write.ref.obj.meta
    storage = meta.storage
    if not write.value_need or meta.is_state or storage.is_argument or ".grad" in write.site.text:
        return False
    writing = {other.site for other in storage.writes}
    return not any(r.time < storage.writes[0].time and r.site not in writing for r in storage.reads)


def _feeds_result(write: Write) -> bool:
    """The function goes on to compute with the leaf and returns something, as a `forward` would."""
    unit = unit_of(write.site)
    body = getattr(unit.node, "body", [])
    returns = any(isinstance(s, ast.Return) and s.value for s in statements(body))
    reads = [
        r for r in write.ref.obj.meta.storage.reads if r.tracked and r.time > write.time and r.site
    ]
    writing = {other.site for other in write.ref.obj.meta.storage.writes}
    is_training_loop = ".backward(" in unit.module.source.segment(unit.node)
    return (
        returns
        and not is_training_loop
        and any(r.site not in writing and r.site and unit_of(r.site) == unit for r in reads)
    )


def _under_no_grad(write: Write, logs: Sequence[EventLog]) -> tuple[Remedy, ...]:
    """One block for the write and the leaf updates next to it."""
    module = write.site.module
    updates = {
        module.statement(other.site.node)
        for log in logs
        for other in log.writes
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
