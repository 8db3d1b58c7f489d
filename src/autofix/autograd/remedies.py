"""Chooses the smallest edit that keeps what every reference to a tensor sees."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from autofix.autograd import excuses, leaf_updates, rows
from autofix.autograd.conflicting_reads import Excuse, is_inside, moves_after
from autofix.autograd.copy_points import CopyPointJudge
from autofix.autograd.edit_forms import remedy_at
from autofix.autograd.expansions import is_masked_fill, is_refused, may_keep_size
from autofix.autograd.fault import Remedy
from autofix.autograd.hazard import Hazard
from autofix.autograd.widening import Widening, may_be_number
from autofix.autograd.wrappers import held
from autofix.inference import queries
from autofix.inference.callers import unit_of
from autofix.inference.contexts import ContextBuilder, Question
from autofix.inference.declarations import is_declared_tensor
from autofix.inference.events import CopyPoint, EventLog, Save
from autofix.inference.values import NeedsGrad, references
from autofix.semantic.answers import UNKNOWN, Answer, all_of, proven
from autofix.semantic.classes import Classes
from autofix.semantic.defuse import DefUse
from autofix.semantic.module import Site
from autofix.semantic.references import References
from autofix.semantic.syntax import method

_MOST_POINTS_JUDGED = 8
_AT_THE_WRITE = ("augmented", "method", "flag")
_REPEATS = "the expansion repeats elements on every run"
_ONLY_THESE_POSITIONS = "the write is not meant to reach the other repeats, or their source"
MEANT_TO_CHANGE = "the stored parameter is meant to change, with no gradient through this line"
NOT_MEANT_TO_CHANGE = "the stored parameter is not meant to change"


@dataclass(frozen=True)
class Choice:
    remedies: tuple[Remedy, ...] = ()
    conflicting_read: Site | None = None
    only_on_cpu: bool = False
    may_work: bool = False
    """Other code relies on the write, which works if an expansion keeps the size."""

    @property
    def is_safe(self) -> bool:
        answers = (answer for each in self.remedies for answer in each.requires.values())
        return bool(self.remedies) and all_of(answers).is_yes

    def given(self, claim: str, answer: Answer) -> Choice:
        remedies = (replace(r, requires={**r.requires, claim: answer}) for r in self.remedies)
        return replace(self, remedies=tuple(remedies))


class Chooser:
    def __init__(self, builder: ContextBuilder) -> None:
        classes = Classes(References(builder.names))
        self._builder, self.names, self.defuse = builder, builder.names, DefUse(classes)
        self._judge, self._widening = CopyPointJudge(builder, classes), Widening(builder, classes)
        self._chosen: set[tuple[str, Site]] = set()
        self._choices: dict[object, Choice] = {}

    def choose(self, hazard: Hazard, logs: Sequence[EventLog]) -> Choice:
        """Chooses the edit for a hazard, given all the logs in which the write's function runs."""
        if hazard.kind in ("step", "stale view", "data"):
            return Choice()
        if hazard.kind == "filled":
            is_alike = proven(not is_masked_fill(hazard.write))
            return self.at_expression(hazard.cause).given(_ONLY_THESE_POSITIONS, is_alike)
        if hazard.kind == "expanded" and not hazard.write.ref.obj.expansion:
            return self.at_expression(hazard.cause)
        if hazard.kind == "overlap":
            return Choice((Remedy("clone", hazard.cause, {}),))
        if hazard.kind == "leaf":
            return self._for_leaf(hazard, logs)
        choice = self._by_copy_point(hazard, logs)
        if hazard.saves and not choice.is_safe:
            at_saves = [self._at_save(save, hazard, logs) for save in hazard.saves]
            if all(at_saves):
                return Choice(tuple(dict.fromkeys(filter(None, at_saves))))
        if hazard.kind in ("pieces", "stale pieces") and not choice.is_safe:
            return Choice(slices) if (slices := self._as_slices(hazard)) else choice
        if hazard.kind == "expanded" and not choice.is_safe and _is_never_filled(hazard):
            at_expansion = self.at_expression(hazard.cause)
            storage = hazard.write.ref.obj.meta.storage
            is_kept = any(read.site is None and read.ref.obj.expansion for read in storage.reads)
            if at_expansion.is_safe or (is_kept and at_expansion.remedies):
                return at_expansion
            is_relied_on = choice.conflicting_read or hazard.write.ref.obj.meta.is_state
            return replace(choice, may_work=bool(is_relied_on) and may_keep_size(hazard.cause))
        return choice

    def at_expression(self, site: Site) -> Choice:
        """A clone of the expression's value, which all references made from it then share."""
        claims = self._judge.judge_expression(site, is_cloned=True)
        remedies = () if claims.holds.is_no else (Remedy("clone", site, claims.requires),)
        return Choice(remedies, claims.conflicting_read)

    def at_statement(self, write: Site) -> Choice:
        """The first safe edit within a write's statement, or else a read that relies on it."""
        question = Question(lambda log: True, concerns_fault=True)
        logs = self._builder.contexts(unit_of(write), question).all
        inside = set(ast.walk(write.module.statement(write.node)))
        writes = (each for log in logs for each in log.writes if each.site.node in inside)
        passed = (ref.copy_point for each in writes for ref in each.ref.lineage())
        points = {(p.kind, p.site): p for p in passed if p and p.site.node in inside}
        kinds = ("augmented", "method", "before")
        ordered = (point for kind in kinds for point in points.values() if point.kind == kind)
        choices = [self._at_point(point, logs) for point in ordered]
        return max(choices, key=lambda c: (c.is_safe, bool(c.conflicting_read)), default=Choice())

    def _as_slices(self, hazard: Hazard) -> tuple[Remedy, ...]:
        """Takes the rows one by one. They are the same views, so every read stays as it is."""
        if not (found := rows.as_slices(hazard.cause, hazard.operation, self.names)):
            return ()
        whole, remedy = found
        is_tensor = queries.value_of(self._builder, whole, follow_callers=True).is_a("tensor")
        if is_tensor.is_unknown:
            is_tensor = proven(is_declared_tensor(whole, self._builder.classes))
        requires = {f"`{whole.text}` is a tensor": is_tensor}
        return () if is_tensor.is_no else (replace(remedy, requires=requires),)

    def _at_point(
        self, point: CopyPoint, logs: Sequence[EventLog], excuse: Excuse | None = None
    ) -> Choice:
        """The edit at one copy point, unless it cannot be written or would be noticed."""
        if (key := (point, excuse, *logs)) not in self._choices:
            self._choices[key] = self._judged(point, logs, excuse)
        return self._choices[key]

    def _judged(self, point: CopyPoint, logs: Sequence[EventLog], excuse: Excuse | None) -> Choice:
        is_write = point.kind in ("augmented", "method")
        may_widen = is_write and not self._widening.widens(point, logs).is_no
        remedy = remedy_at(point, {}, may_widen)
        if remedy is None or (may_widen and may_be_number(point, logs)):
            return Choice()
        claims = self._judge.judge(point, logs, excuse)
        remedies = () if claims.holds.is_no else (replace(remedy, requires=claims.requires),)
        return Choice(remedies, claims.conflicting_read)

    def _by_copy_point(self, hazard: Hazard, logs: Sequence[EventLog]) -> Choice:
        fallback, conflicting_read = Choice(), hazard.conflicting_read
        for point in self._candidates(hazard)[:_MOST_POINTS_JUDGED]:
            only_on_cpu = (
                hazard.kind == "saved label"
                and point.kind == "alias"
                and moves_after(point, hazard.write.ref)
            )
            excuse = excuses.copied_by_gpu if only_on_cpu else excuses.excuse_for(hazard)
            choice = self._at_point(point, logs, excuse)
            if choice.is_safe and hazard.kind == "expanded":
                choice = choice.given(_REPEATS, proven(not self._may_work(point, hazard, logs)))
            if choice.is_safe:
                self._chosen.add((point.kind, point.site))
                others = self._sibling_aliases(hazard, logs) if only_on_cpu else ()
                return Choice((*choice.remedies, *others), only_on_cpu=only_on_cpu)
            conflicting_read = conflicting_read or choice.conflicting_read
            fallback = fallback if fallback.remedies else choice
        return fallback if fallback.remedies else Choice(conflicting_read=conflicting_read)

    def _may_work(self, point: CopyPoint, hazard: Hazard, logs: Sequence[EventLog]) -> bool:
        """Whether the write may work today, as it does if `expand` keeps the size."""
        write = hazard.write
        # A buffer that takes a layer's output would keep its graph, and fail in the next step.
        has_graph = write.need >= NeedsGrad.LIKELY or (write.tracked and write.value_from_layer)
        is_buffer = write.ref.obj.meta.is_state and not has_graph
        if is_buffer and may_keep_size(hazard.cause):
            return True  # The next call reads the buffer.
        is_sized = method(hazard.cause.node).startswith(("expand", "broadcast"))
        return is_sized and self._judge.judge(point, logs, excuses.unseen_beyond).holds.is_no

    def _candidates(self, hazard: Hazard) -> list[CopyPoint]:
        write = hazard.write
        points = (ref.copy_point for ref in write.ref.lineage())
        mending = [
            point
            for point in dict.fromkeys(filter(None, points))
            if _mends(point, hazard)
            and (not write.leaf or unit_of(point.site) == unit_of(write.site))
            and not leaf_updates.unbinds_parameter(point, write)
        ]

        def rank(point: CopyPoint) -> int:
            if (point.kind, point.site) in self._chosen:
                return 0
            if hazard.kind == "saved label" and point.kind == "alias":
                return 1
            if point.kind in _AT_THE_WRITE:
                return 2
            is_repeated = point.kind == "before" and _is_in_loop(point)
            return 4 if is_repeated and hazard.kind == "saved result" else 3

        return sorted(mending, key=rank)

    def _sibling_aliases(self, hazard: Hazard, logs: Sequence[EventLog]) -> Iterator[Remedy]:
        """Yields a clone of each alias that this line writes through, as a move to a GPU makes."""
        write = hazard.write
        for other in write.ref.obj.meta.storage.writes:
            for ref in other.ref.lineage() if other.site == write.site else ():
                point = ref.copy_point
                if point and point.kind == "alias" and moves_after(point, other.ref):
                    choice = self._at_point(point, logs, excuses.copied_by_gpu)
                    yield from choice.remedies if choice.is_safe else ()
                    break

    def _at_save(self, save: Save, hazard: Hazard, logs: Sequence[EventLog]) -> Remedy | None:
        """Gives the saving operation a clone, which changes nothing but what is saved."""
        if unit_of(save.site) != unit_of(hazard.write.site):
            # A clone at the call is better than one inside a layer that other code uses too.
            for point in [ref.copy_point for ref in save.ref.lineage()][::-1]:
                if point and point.kind == "expression" and not is_inside(hazard.write.ref, point):
                    choice = self._at_point(point, logs)
                    if choice.is_safe:
                        return choice.remedies[0]
        operand = save.operand
        if operand is None or isinstance(getattr(operand.node, "ctx", None), ast.Store):
            return None
        if any(_does_more_than_read(save.site, log) for log in logs):
            points = (point for log in logs for point in log.passes["expression", operand])
            choice = next((self._at_point(point, logs) for point in points), Choice())
            return choice.remedies[0] if choice.is_safe else None
        if self._judge.hooks.may_keep_input(save.site, hazard.log):
            return None
        inferred = queries.value_of(self._builder, operand, follow_callers=True)
        is_tensor = inferred.all(lambda each: each.is_a("tensor") | proven(each.is_layer_output))
        if not is_tensor.is_yes:
            return None
        is_tabled = save.operation != "the model" or save.role != "input"
        only_reads = f"`{save.site.text}` does not write to its input"
        return Remedy("clone", operand, {only_reads: proven(is_tabled)})

    def _for_leaf(self, hazard: Hazard, logs: Sequence[EventLog]) -> Choice:
        write = hazard.write
        is_trained = write.value_need >= NeedsGrad.LIKELY
        takes_gradient = leaf_updates.is_in_computation(write, hazard.log)
        is_update = not takes_gradient and not write.in_forward
        untracked = Choice(leaf_updates.under_no_grad(write, logs))
        if is_update and leaf_updates.may_collect(write):
            is_sum = write.operation in ("add", "sub") and is_trained
            choice = self._by_copy_point(hazard, logs)
            return choice.given("the leaf collects results, and is not trained", proven(is_sum))
        if is_update and not leaf_updates.feeds_result(write, hazard.log):
            return untracked
        choice = self._by_copy_point(hazard, logs)
        if choice.remedies or takes_gradient or not untracked.remedies:
            return choice.given(NOT_MEANT_TO_CHANGE, proven(is_trained))
        return untracked.given(MEANT_TO_CHANGE, UNKNOWN)


def _mends(point: CopyPoint, hazard: Hazard) -> bool:
    """Whether the point lies between the write and what makes it a fault."""
    if hazard.saves:
        return not any(
            is_inside(save.ref, point)
            or (point.kind == "before" and save.step.time > point.statement_time)
            for save in hazard.saves
        )
    first = next(ref for ref in hazard.write.ref.lineage() if ref.copy_point is point).obj
    if hazard.kind == "expanded":
        return first.expansion is not None
    restriction = hazard.write.ref.obj.restriction
    return hazard.kind in ("leaf", "stale pieces") or first.restriction is restriction


def _does_more_than_read(call: Site, log: EventLog) -> bool:
    """Whether the call also runs a layer that writes to its input or hands it back."""
    for each in (each for each in log.module_calls if each.site == call):
        given = [ref.obj.meta.storage for one in each.inputs for ref, _ in references(one.value)]
        writes = (write for storage in given for write in storage.writes)
        if any(held([each.output], given)) or any(call in write.callers for write in writes):
            return True
    return False


def _is_never_filled(hazard: Hazard) -> bool:
    """Whether torch refuses every write to the expansion. A fill would reach all its repeats."""
    writes = hazard.write.ref.obj.meta.storage.writes
    expanded = (each for each in writes if any(ref.obj.expansion for ref in each.ref.lineage()))
    return all(each.ref.obj.expansion and is_refused(each) for each in expanded)


def _is_in_loop(point: CopyPoint) -> bool:
    return any(
        isinstance(n, ast.For | ast.While) for n in point.site.module.ancestors(point.site.node)
    )
