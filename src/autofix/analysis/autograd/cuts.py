"""Judges one place for an edit, under every caller of the function that it is in."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from autofix.analysis.autograd.fault import Remedy
from autofix.analysis.autograd.hazards import Hazard, is_tensor
from autofix.analysis.autograd.hooks import Hooks
from autofix.analysis.autograd.stand_ins import StandIns
from autofix.analysis.autograd.unseen_uses import is_handed_on, is_looked_up, stack_taken_apart
from autofix.analysis.autograd.witnesses import Excuse, is_inside, witnesses
from autofix.analysis.flow.callers import scope_of, unit_of
from autofix.analysis.flow.contexts import Explorer, Question
from autofix.analysis.flow.events import Cut, Read, Trace
from autofix.analysis.flow.values import Memory, Need, Thing
from autofix.analysis.module import FunctionNode, Site


@dataclass(frozen=True)
class Verdict:
    witness: Site | None = None
    """A read in the project that relies on the memory being shared."""
    assumption: str = ""
    is_possible: bool = True

    @property
    def is_safe(self) -> bool:
        return self.is_possible and not self.witness and not self.assumption


IMPOSSIBLE = Verdict(is_possible=False)
_UNSEEN_CALLER = "no caller relies on the write reaching the tensor that it passed"
_UNSEEN_READER = "nothing reads the old tensor later through an attribute or a result that holds it"


def mends(cut: Cut, hazard: Hazard) -> bool:
    """The cut lies between the write and what makes it a fault."""
    if hazard.saves:
        return not any(
            is_inside(save.thing, cut)
            or (cut.kind == "before" and save.step.time > cut.statement_time)
            for save in hazard.saves
        )
    first = next(thing for thing in hazard.write.thing.lineage() if thing.cut is cut).core
    if hazard.kind == "expanded":
        return first.expansion is not None
    restriction = hazard.write.thing.core.restriction
    return hazard.kind in ("leaf", "stale pieces") or first.restriction is restriction


def remedy_at(cut: Cut, widens: bool) -> Remedy | None:
    """None if no edit can be written there."""
    node, statements = cut.site.node, (cut.statement,) if cut.statement else ()
    is_state = any(thing.core.base.is_state for thing, _ in cut.things)
    if cut.kind == "augmented":
        assert isinstance(node, ast.AugAssign)
        if not _reads_without_effect(node.target) or (
            is_state and not isinstance(node.target, ast.Name)
        ):
            return None
        return Remedy("out of place", cut.site, keeps_dtype=widens)
    if cut.kind == "method":
        if widens or not (
            isinstance(node, ast.Call) and getattr(node.func, "attr", "").endswith("_")
        ):
            return None
        if cut.rebinds is None:
            is_discarded = isinstance(cut.site.module.statement(node), ast.Expr) and _heads_chain(
                cut.site
            )
            return None if is_discarded else Remedy("drop underscore", cut.site)
        if is_state and not isinstance(cut.rebinds, ast.Name):
            return None
        return Remedy("drop underscore", cut.site, statements, cut.rebinds)
    if cut.kind == "flag":
        is_literal = isinstance(node, ast.Constant)
        return Remedy("turn off flag", cut.site) if is_literal or cut.in_sequential else None
    if cut.kind == "before":
        return (
            None
            if is_state and not isinstance(node, ast.Name)
            else Remedy("clone before", cut.site, statements)
        )
    return Remedy("clone", cut.site)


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


class CutJudge:
    def __init__(self, explorer: Explorer, hooks: Hooks) -> None:
        self._explorer = explorer
        self._hooks = hooks
        self._stand_ins = StandIns(explorer)
        self._verdicts: dict[object, Verdict] = {}

    def judge(self, cut: Cut, seen: Sequence[Trace], excuse: Excuse | None = None) -> Verdict:
        """An edit changes every run of its line, so all of them are examined, not only `cut`."""
        key = (cut.kind, cut.site, cut.statement, excuse, tuple(seen))
        if key not in self._verdicts:
            self._verdicts[key] = self._judge(cut, seen, excuse)
        return self._verdicts[key]

    def _judge(self, cut: Cut, seen: Sequence[Trace], excuse: Excuse | None) -> Verdict:
        def runs(trace: Trace) -> list[Cut]:
            return [c for c in trace.cuts if c.site == cut.site and c.kind == cut.kind]

        def subjects(trace: Trace) -> list[Memory]:
            return [thing.core.base.memory for run in runs(trace) for thing, _ in run.things]

        def is_open(trace: Trace) -> bool:
            return any(
                t.core.base.memory.is_argument or t.core.from_setting
                for c in runs(trace)
                for t, _ in c.things
            )

        units = (
            self._users_of_flag(cut, [c for trace in seen for c in runs(trace)])
            if cut.kind == "flag"
            else [unit_of(cut.site)]
        )
        if units is None:
            return IMPOSSIBLE
        traces, assumption = list[Trace](), ""
        for unit in units:
            found = self._explorer.contexts(unit, Question(is_open, subjects, concerns_fault=True))
            traces += found.all
            if is_looked_up(unit) or is_handed_on(unit, self._explorer.callers):
                traces.append(found.own)
        if cut.kind == "flag" and (
            name := stack_taken_apart(cut.site, self._explorer.names.project)
        ):
            assumption = f"no code that takes `{name}` apart needs to see the write"
        for trace in dict.fromkeys([*seen, *traces]):
            memories = subjects(trace)
            kept = [*self._hooks.reads(trace, memories), *self._stand_ins.reads(trace, memories)]
            for run in runs(trace):
                verdict = _judge_run(trace, run, excuse, kept)
                if verdict.witness or not verdict.is_possible:
                    return verdict
                assumption = assumption or verdict.assumption
        return Verdict(assumption=assumption)

    def _users_of_flag(self, cut: Cut, runs: list[Cut]) -> list[Site] | None:
        """The functions that can call a layer that is built at the cut. None if we cannot tell."""
        unit, module = unit_of(cut.site), cut.site.module
        owner = scope_of(unit)
        call = next((n for n in module.ancestors(cut.site.node) if isinstance(n, ast.Call)), None)
        if call is None:
            return None  # A default argument, which other layers may share.
        outer = module.parent(call)
        if isinstance(outer, ast.Call | ast.List) and all(run.in_sequential for run in runs):
            return []
        if not isinstance(owner, ast.ClassDef):
            is_applied_here = isinstance(unit.node, ast.Module) or any(
                w.site.node is call
                for run in runs
                for t, _ in run.things
                for w in t.core.base.memory.writes
            )
            return [unit] if is_applied_here else None
        if getattr(unit.node, "name", "") != "__init__":
            return [unit] if not isinstance(outer, ast.Return) else None
        if self._explorer.callers.has_subclasses(unit.at(owner)):
            return None
        return [
            unit.at(m) for m in owner.body if isinstance(m, FunctionNode) and m is not unit.node
        ]


def _judge_run(trace: Trace, cut: Cut, excuse: Excuse | None, kept: list[Read]) -> Verdict:
    clones = cut.kind in ("before", "alias", "expression")
    if clones and not (
        not any(map(trace.conditions.possible, cut.without_tensor))
        and all(_can_clone(trace, cut, thing) for thing, _ in cut.things)
    ):
        return IMPOSSIBLE
    # A copy that is made while gradients are off would drop out of the graph.
    if not cut.tracked and any(thing.core.base.need >= Need.LIKELY for thing, _ in cut.things):
        return IMPOSSIBLE
    assumption = ""
    for read in witnesses(trace, cut, excuse):
        if read.site:
            return Verdict(witness=read.site)
        assumption = _UNSEEN_CALLER if read.thing.core.base.memory.is_argument else _UNSEEN_READER
    for read in witnesses(trace, cut, excuse, only=kept):
        assumption = assumption or unseen_by(read)
    for thing, _ in cut.things:
        memory = thing.core.base.memory
        hidden = () if thing.core.from_setting or not memory.writes else memory.hidden
        may_be_another = any(each.core.kind for each in hidden)
        if memory.is_lost or may_be_another or trace.is_partial:
            assumption = assumption or "no reference that the analysis could not follow reads it"
        elif (
            cut.kind == "alias"
            and memory.is_argument
            and not memory.writes
            and unit_of(cut.site) == trace.root
        ):
            assumption = assumption or _UNSEEN_CALLER
    return Verdict(assumption=assumption)


def unseen_by(kept: Read) -> str:
    assert kept.site is not None
    place = f"{kept.site.module.path.name}:{kept.site.line}"
    if isinstance(kept.site.node, FunctionNode):
        return f"`{kept.site.node.name}` at {place} does not need to see the write"
    return f"the forward hook registered at {place} does not need to see the write"


def _can_clone(trace: Trace, cut: Cut, thing: Thing) -> bool:
    core = thing.core
    if not is_tensor(thing) and not core.base.from_layer:
        return False
    if not core.type_tested or core.certain:
        return True
    return not trace.conditions.possible(cut.when | trace.conditions.equals(core, None)[0])
