"""Judges one place for an edit, under every caller of the function that it is in."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from autofix.autograd.conflicting_reads import Excuse, conflicting_reads, is_inside
from autofix.autograd.fault import Remedy
from autofix.autograd.hazards import Hazard, is_tensor
from autofix.autograd.hooks import Hooks
from autofix.autograd.unseen_uses import is_handed_on, is_looked_up, stack_taken_apart
from autofix.autograd.wrappers import Wrappers
from autofix.inference.callers import scope_of, unit_of
from autofix.inference.contexts import ContextBuilder, Question
from autofix.inference.events import CopyPoint, EventLog, Read
from autofix.inference.values import NeedsGrad, Reference, Storage
from autofix.semantic.module import FunctionNode, Site


@dataclass(frozen=True)
class Verdict:
    conflicting_read: Site | None = None
    """A read in the project that relies on the memory being shared."""
    assumption: str = ""
    is_possible: bool = True

    @property
    def is_safe(self) -> bool:
        return self.is_possible and not self.conflicting_read and not self.assumption


IMPOSSIBLE = Verdict(is_possible=False)
_UNSEEN_CALLER = "no caller relies on the write reaching the tensor that it passed"
_UNSEEN_READER = "nothing reads the old tensor later through an attribute or a result that holds it"


def mends(point: CopyPoint, hazard: Hazard) -> bool:
    """The cut lies between the write and what makes it a fault."""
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


def remedy_at(point: CopyPoint, widens: bool) -> Remedy | None:
    """None if no edit can be written there."""
    node, statements = point.site.node, (point.statement,) if point.statement else ()
    is_state = any(ref.obj.meta.is_state for ref, _ in point.references)
    if point.kind == "augmented":
        assert isinstance(node, ast.AugAssign)
        if not _reads_without_effect(node.target) or (
            is_state and not isinstance(node.target, ast.Name)
        ):
            return None
        return Remedy("out of place", point.site, keeps_dtype=widens)
    if point.kind == "method":
        if widens or not (
            isinstance(node, ast.Call) and getattr(node.func, "attr", "").endswith("_")
        ):
            return None
        if point.rebinds is None:
            is_discarded = isinstance(point.site.module.statement(node), ast.Expr) and _heads_chain(
                point.site
            )
            return None if is_discarded else Remedy("drop underscore", point.site)
        if is_state and not isinstance(point.rebinds, ast.Name):
            return None
        return Remedy("drop underscore", point.site, statements, point.rebinds)
    if point.kind == "flag":
        is_literal = isinstance(node, ast.Constant)
        return Remedy("turn off flag", point.site) if is_literal or point.in_sequential else None
    if point.kind == "before":
        return (
            None
            if is_state and not isinstance(node, ast.Name)
            else Remedy("clone before", point.site, statements)
        )
    return Remedy("clone", point.site)


def _reads_without_effect(target: ast.expr) -> bool:
    return not any(
        isinstance(part, ast.Call | ast.NamedExpr | ast.Await) for part in ast.walk(target)
    )


def _heads_chain(site: Site) -> bool:
    node = site.node
    for outer in site.module.ancestors(node):
        if isinstance(outer, ast.stmt):
            return True
        if node is not getattr(outer, "value", None) and node is not getattr(outer, "func", None):
            break
        node = outer
    return False


class CopyPointJudge:
    def __init__(self, builder: ContextBuilder, hooks: Hooks) -> None:
        self._builder = builder
        self._hooks = hooks
        self._wrappers = Wrappers(builder)
        self._verdicts: dict[object, Verdict] = {}

    def judge(
        self, point: CopyPoint, seen: Sequence[EventLog], excuse: Excuse | None = None
    ) -> Verdict:
        """An edit changes every run of its line, so all of them are examined, not only `cut`."""
        key = (point.kind, point.site, point.statement, excuse, tuple(seen))
        if key not in self._verdicts:
            self._verdicts[key] = self._judge(point, seen, excuse)
        return self._verdicts[key]

    def _judge(self, point: CopyPoint, seen: Sequence[EventLog], excuse: Excuse | None) -> Verdict:
        def runs(log: EventLog) -> list[CopyPoint]:
            return [c for c in log.copy_points if c.site == point.site and c.kind == point.kind]

        def subjects(log: EventLog) -> list[Storage]:
            return [ref.obj.meta.storage for run in runs(log) for ref, _ in run.references]

        def is_open(log: EventLog) -> bool:
            return any(
                t.obj.meta.storage.is_argument or t.obj.from_setting
                for c in runs(log)
                for t, _ in c.references
            )

        units = (
            self._users_of_flag(point, [c for log in seen for c in runs(log)])
            if point.kind == "flag"
            else [unit_of(point.site)]
        )
        if units is None:
            return IMPOSSIBLE
        logs, assumption = list[EventLog](), ""
        for unit in units:
            found = self._builder.contexts(unit, Question(is_open, subjects, concerns_fault=True))
            logs += found.all
            if is_looked_up(unit) or is_handed_on(unit, self._builder.callers):
                logs.append(found.own)
        if point.kind == "flag" and (
            name := stack_taken_apart(point.site, self._builder.names.project)
        ):
            assumption = f"no code that takes `{name}` apart needs to see the write"
        for log in dict.fromkeys([*seen, *logs]):
            storages = subjects(log)
            kept = [*self._hooks.reads(log, storages), *self._wrappers.reads(log, storages)]
            for run in runs(log):
                verdict = _judge_run(log, run, excuse, kept)
                if verdict.conflicting_read or not verdict.is_possible:
                    return verdict
                assumption = assumption or verdict.assumption
        return Verdict(assumption=assumption)

    def _users_of_flag(self, point: CopyPoint, runs: list[CopyPoint]) -> list[Site] | None:
        """The functions that can call a layer that is built at the cut. None if we cannot tell."""
        unit, module = unit_of(point.site), point.site.module
        owner = scope_of(unit)
        call = next((n for n in module.ancestors(point.site.node) if isinstance(n, ast.Call)), None)
        if call is None:
            return None  # A default argument, which other layers may share.
        outer = module.parent(call)
        if isinstance(outer, ast.Call | ast.List) and all(run.in_sequential for run in runs):
            return []
        if not isinstance(owner, ast.ClassDef):
            is_applied_here = isinstance(unit.node, ast.Module) or any(
                w.site.node is call
                for run in runs
                for t, _ in run.references
                for w in t.obj.meta.storage.writes
            )
            return [unit] if is_applied_here else None
        if getattr(unit.node, "name", "") != "__init__":
            return [unit] if not isinstance(outer, ast.Return) else None
        if self._builder.callers.has_subclasses(unit.at(owner)):
            return None
        return [
            unit.at(m) for m in owner.body if isinstance(m, FunctionNode) and m is not unit.node
        ]


def _judge_run(log: EventLog, point: CopyPoint, excuse: Excuse | None, kept: list[Read]) -> Verdict:
    clones = point.kind in ("before", "alias", "expression")
    if clones and not (
        not any(map(log.conditions.possible, point.without_tensor))
        and all(_can_clone(log, point, ref) for ref, _ in point.references)
    ):
        return IMPOSSIBLE
    # A copy that is made while gradients are off would drop out of the graph.
    if not point.tracked and any(
        ref.obj.meta.need >= NeedsGrad.LIKELY for ref, _ in point.references
    ):
        return IMPOSSIBLE
    assumption = ""
    for read in conflicting_reads(log, point, excuse):
        if read.site:
            return Verdict(conflicting_read=read.site)
        assumption = _UNSEEN_CALLER if read.ref.obj.meta.storage.is_argument else _UNSEEN_READER
    for read in conflicting_reads(log, point, excuse, only=kept):
        assumption = assumption or unseen_by(read)
    for ref, _ in point.references:
        storage = ref.obj.meta.storage
        hidden = () if ref.obj.from_setting or not storage.writes else storage.hidden
        may_be_another = any(each.obj.kind for each in hidden)
        if storage.is_lost or may_be_another or log.is_partial:
            assumption = assumption or "no reference that the analysis could not follow reads it"
        elif (
            point.kind == "alias"
            and storage.is_argument
            and not storage.writes
            and unit_of(point.site) == log.root
        ):
            assumption = assumption or _UNSEEN_CALLER
    return Verdict(assumption=assumption)


def unseen_by(kept: Read) -> str:
    assert kept.site is not None
    place = f"{kept.site.module.path.name}:{kept.site.line}"
    if isinstance(kept.site.node, FunctionNode):
        return f"`{kept.site.node.name}` at {place} does not need to see the write"
    return f"the forward hook registered at {place} does not need to see the write"


def _can_clone(log: EventLog, point: CopyPoint, ref: Reference) -> bool:
    obj = ref.obj
    if not is_tensor(ref) and not obj.meta.from_layer:
        return False
    if not obj.type_tested or obj.certain:
        return True
    return not log.conditions.possible(point.when | log.conditions.equals(obj, None)[0])
