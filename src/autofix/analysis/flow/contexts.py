"""The traces in which a function runs: its own, and its callers' as far up as a question needs."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from autofix.analysis.flow import tracing
from autofix.analysis.flow.callers import CallerIndex, is_called_by_name, scope_of
from autofix.analysis.flow.events import Trace
from autofix.analysis.flow.run import Focus
from autofix.analysis.flow.values import Memory
from autofix.analysis.guards import Guards
from autofix.analysis.module import FunctionNode, Site
from autofix.analysis.names import Names
from autofix.analysis.patterns import AnyOf
from autofix.analysis.project import Project
from autofix.analysis.tensors.training import is_trained_name
from autofix.source.file import position

_MOST_LEVELS = 5
_MOST_CALLERS = 16
_MOST_LEVELS_SCOUTED = 3
# Tracing a library's callers costs many times its parse, so the files of a project share the
# work. A caller that is left out counts as unseen, which can lose a finding but no safety.
_SHARED_WORK = 400_000
_LEAST_WORK_A_FILE = 500
_MOST_WORK_A_FILE = 60_000
_LARGE_BELOW = 1_000
_LONGEST_SCOUTED = 100
_WORK_A_LINE = 15
_LEAST_WORK_SCOUTED = 1_500
_MOST_WORK_SCOUTED = 10_000
_MOST_WORK_LEAN = 25_000
_WORK_A_FAULT = 3_000
_MOST_REFINEMENTS = 2
_LONGEST_CALLER = 1_000
_PARAMETER = re.compile(r"\.(?:weight|bias)\w*[,)]")
_BUILDS_GRAPHS = AnyOf(
    r"\.(?:(?:chunk|unbind|expand\w*|parameters|weight|bias)\b|split(?<=torch\.split))",
    r"backward\(",
    r"Parameter\(",
    "requires_grad",
)


@dataclass(frozen=True)
class Question:
    is_open: Callable[[Trace], bool]
    """Whether a trace leaves the answer to the callers of its root."""
    subjects: Callable[[Trace], Iterable[Memory]] | None = None
    """If given, calls are followed only where they make or take these. That is far cheaper."""
    is_answered: Callable[[Trace], bool] = lambda trace: False
    """Whether a trace will do as it is, whatever the calls that it skipped."""
    longest_caller: Callable[[Trace], int] = lambda trace: _LONGEST_CALLER
    """Given the function's own trace, the most lines that a caller may have to be followed."""
    least_work: Callable[[Trace], int] = lambda trace: 0
    """Given the same, the work that its callers are worth even if the file has none left."""
    keeps: Callable[[Trace], bool] = lambda trace: False
    """Whether a trace shows something that only a complete caller may take back."""
    is_scouting: bool = False
    """It only asks whether a closer look is due, so callers that train nothing are passed over."""
    concerns_fault: bool = False
    """It decides a fault that was found, so it gets work of its own beyond the file's share."""


@dataclass
class Contexts:
    own: Trace
    """The function called with unknown arguments."""
    outer: list[Trace] = field(default_factory=list)
    """The outermost traces in which the project calls it."""
    has_unseen_callers: bool = True
    """Some caller is not among them, so `own` has to hold as well."""
    is_mentioned: bool = False

    @property
    def all(self) -> list[Trace]:
        return [*self.outer, self.own] if self.has_unseen_callers else self.outer


class Explorer:
    def __init__(self, project: Project, names: Names, guards: Guards) -> None:
        self.callers = CallerIndex(project, names)
        self.names = names
        self._guards = guards
        share = _SHARED_WORK // project.size
        self._share = min(max(share, _LEAST_WORK_A_FILE), _MOST_WORK_A_FILE)
        self._is_large = self._share < _LARGE_BELOW
        self._work_left = self._share
        self.work = 0
        self._traces: dict[tuple[Site, Focus], Trace] = {}

    @property
    def has_work_to_spare(self) -> bool:
        """True in a small project, until this file has used up its share."""
        return self._work_left > _WORK_A_FAULT + self.work // 4

    def is_too_long(self, unit: Site) -> bool:
        """In a very large project a scout would give up long before this function's end."""
        is_trained = is_trained_name(getattr(unit.node, "name", ""))
        return self._is_large and not is_trained and _length(unit) > _LONGEST_SCOUTED

    def contexts(self, unit: Site, question: Question) -> Contexts:
        is_lean = question.subjects or (self._is_large and not question.concerns_fault)
        expanded = frozenset[ast.AST]() if is_lean else None
        focus = Focus(unit.node, frozenset(), frozenset(), (), expanded, question.is_scouting)
        if question.is_scouting:
            focus = replace(
                focus, most_work=min(max(self._share, _LEAST_WORK_SCOUTED), _MOST_WORK_SCOUTED)
            )
        elif is_lean and not question.concerns_fault and self._is_large:
            focus = replace(focus, most_work=_LEAST_WORK_SCOUTED)
        elif is_lean:
            focus = replace(focus, most_work=_MOST_WORK_LEAN)
        focus = _widened(focus, unit)
        found = Contexts(self.trace(unit, focus, question))
        if not isinstance(unit.node, ast.Module) and question.is_open(found.own):
            allowed = (
                3 * self._share + _WORK_A_FAULT if question.concerns_fault else self._work_left
            )
            if self._is_large and not (question.is_scouting or question.concerns_fault):
                allowed = 0
            allowed = max(allowed, question.least_work(found.own))
            start = self.work
            climb = _Climb(self, question, question.longest_caller(found.own), self.work + allowed)
            found.outer, is_all = climb.above(unit, focus, 1)
            found.has_unseen_callers, found.is_mentioned = not is_all, climb.is_mentioned
            self._work_left -= 0 if question.concerns_fault else self.work - start
        return found

    def trace(self, root: Site, focus: Focus, question: Question) -> Trace:
        for _ in range(_MOST_REFINEMENTS + 1):
            if (root, focus) not in self._traces:
                self._traces[root, focus] = tracing.trace(root, focus, self.names, self._guards)
                self.work += self._traces[root, focus].work
            trace = self._traces[root, focus]
            if question.subjects is None or focus.expanded is None:
                break
            skipped = {call for memory in question.subjects(trace) for call in memory.skipped_calls}
            if skipped <= focus.expanded or question.is_answered(trace):
                break
            focus = replace(focus, expanded=focus.expanded | skipped)
        return trace

    def is_called_in_training(self, unit: Site, levels: int | None = None) -> bool:
        """By the look of its callers' text, whether it can get a tensor that autograd watches."""
        if levels is None:
            levels = 1 if self._is_large else _MOST_LEVELS_SCOUTED
        if not levels or isinstance(unit.node, ast.Module):
            return False
        callers = self.callers.of(unit).units
        affordable = (
            c
            for c in callers
            if not self._is_large
            or _length(c) * _WORK_A_LINE < self._share
            or _passes_parameter(c, unit)
        )
        return any(map(builds_graphs, affordable)) or any(
            self.is_called_in_training(caller, levels - 1) for caller in callers[:_MOST_LEVELS]
        )


def builds_graphs(unit: Site) -> bool:
    source = unit.module.source
    span = (0, len(source.text)) if isinstance(unit.node, ast.Module) else source.span(unit.node)
    if is_trained_name(getattr(unit.node, "name", "")):
        return True
    return _BUILDS_GRAPHS.search(source.text, *span)


class _Climb:
    def __init__(
        self, explorer: Explorer, question: Question, longest_caller: int, most_work: int
    ) -> None:
        self._longest_caller = longest_caller
        self._explorer = explorer
        self._question = question
        self._levels = _MOST_LEVELS_SCOUTED if question.is_scouting else _MOST_LEVELS
        self._most_work = most_work
        self._callers_left = _MOST_CALLERS
        self.is_mentioned = False

    def above(self, callee: Site, focus: Focus, level: int) -> tuple[list[Trace], bool]:
        """The outermost traces through the callers of `callee`, and whether those are all."""
        if isinstance(callee.node, ast.Module) or level > self._levels or self._is_spent:
            self.is_mentioned = True
            return [], False
        callers = self._explorer.callers.of(callee)
        if callers.is_only_definition:
            focus = replace(
                focus, by_name=(*focus.by_name, (getattr(callee.node, "name", ""), callee))
            )
        traces, is_all = list[Trace](), callers.is_complete
        self.is_mentioned |= bool(callers.units) or not is_all
        for caller in callers.units:
            if self._is_spent:
                return traces, False
            if caller.node not in focus.functions:
                self._callers_left -= 1
                found, is_whole = self._through(caller, callee, _widened(focus, caller), level)
                traces += found
                is_all &= is_whole
        return traces, is_all and bool(traces)

    @property
    def _is_spent(self) -> bool:
        return self._explorer.work >= self._most_work or self._callers_left <= 0

    def _through(
        self, caller: Site, callee: Site, focus: Focus, level: int
    ) -> tuple[list[Trace], bool]:
        length, work_left = _length(caller), self._most_work - self._explorer.work
        is_costly = length > self._longest_caller or length * _WORK_A_LINE > work_left
        if is_costly and not (level == 1 and _passes_parameter(caller, callee)):
            return [], False
        if self._question.is_scouting and not builds_graphs(caller):
            return self.above(caller, focus, level + 1)
        trace = self._explorer.trace(caller, focus, self._question)
        reaches = focus.watched in trace.entered
        if not reaches and _is_another_method(callee, trace):
            return [], True
        if reaches and not trace.is_exercised and not self._question.is_open(trace):
            return [trace], not trace.is_partial
        further, is_closed = self.above(caller, focus, level + 1)
        # A caller further up that skipped some model may have missed a path to this one.
        is_closed &= not (
            reaches
            and self._question.keeps(trace)
            and any("forward" in each.unfollowed for each in further)
        )
        if is_closed or not reaches:
            return further, is_closed
        return [*further, trace], not trace.is_partial


def _passes_parameter(caller: Site, callee: Site) -> bool:
    """Handing a layer's weight to a function that writes is worth a trace at any size."""
    lines, (first, _, last, _) = caller.module.source.lines, position(caller.node)
    calls = caller.module.lines_naming(getattr(callee.node, "name", ""))
    return any(first <= n <= last and _PARAMETER.search(lines[n - 1]) for n in calls)


def _length(unit: Site) -> int:
    """In lines, without those of a script's definitions, which it does not run."""
    if not isinstance(unit.node, ast.Module):
        return position(unit.node)[2] - unit.line
    run = (s for s in unit.node.body if not isinstance(s, FunctionNode | ast.ClassDef))
    return sum(position(statement)[2] - statement.lineno + 1 for statement in run)


def _is_another_method(callee: Site, trace: Trace) -> bool:
    """The caller's mention of the name turned out to mean some other class's method."""
    is_method = is_called_by_name(callee) and isinstance(scope_of(callee), ast.ClassDef)
    name = getattr(callee.node, "name", "")
    others = (node for node in trace.entered if getattr(node, "name", None) == name)
    return (
        is_method
        and callee.node not in trace.entered
        and name not in trace.unfollowed
        and any(others)
    )


def _widened(focus: Focus, unit: Site) -> Focus:
    scope = scope_of(unit)
    classes = focus.classes | {scope} if isinstance(scope, ast.ClassDef) else focus.classes
    return replace(focus, functions=focus.functions | {unit.node}, classes=classes)
