"""The traces in which a function runs: its own, and its callers' as far up as a question needs."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from autofix.inference import entry_points
from autofix.inference.callers import CallerIndex, is_called_by_name, scope_of
from autofix.inference.events import EventLog
from autofix.inference.state import Focus
from autofix.inference.tables.training import is_trained_name
from autofix.inference.values import Storage
from autofix.semantic.guards import Guards
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.names import Names
from autofix.semantic.patterns import AnyOf
from autofix.semantic.project import Project
from autofix.source.file import position

_MOST_LEVELS = 5
_MOST_CALLERS = 16
_MOST_LEVELS_CHEAP = 3
# Tracing a library's callers costs many times its parse, so the files of a project share the
# work. A caller that is left out counts as unseen, which can lose a finding but no safety.
_SHARED_WORK = 400_000
_LEAST_WORK_A_FILE = 500
_MOST_WORK_A_FILE = 60_000
_LARGE_BELOW = 1_000
_LONGEST_CHEAP = 100
_WORK_A_LINE = 15
_LEAST_WORK_CHEAP = 1_500
_MOST_WORK_CHEAP = 10_000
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
    is_open: Callable[[EventLog], bool]
    """Whether a trace leaves the answer to the callers of its root."""
    subjects: Callable[[EventLog], Iterable[Storage]] | None = None
    """If given, calls are followed only where they make or take these. That is far cheaper."""
    is_answered: Callable[[EventLog], bool] = lambda log: False
    """Whether a trace will do as it is, whatever the calls that it skipped."""
    longest_caller: Callable[[EventLog], int] = lambda log: _LONGEST_CALLER
    """Given the function's own trace, the most lines that a caller may have to be followed."""
    least_work: Callable[[EventLog], int] = lambda log: 0
    """Given the same, the work that its callers are worth even if the file has none left."""
    keeps: Callable[[EventLog], bool] = lambda log: False
    """Whether a trace shows something that only a complete caller may take back."""
    is_cheap_pass: bool = False
    """It only asks whether a closer look is due, so callers that train nothing are passed over."""
    copied: ast.AST | None = None
    """An expression of the function whose value gets a copy point."""
    concerns_fault: bool = False
    """It decides a fault that was found, so it gets work of its own beyond the file's share."""


@dataclass
class Contexts:
    own: EventLog
    """The function called with unknown arguments."""
    outer: list[EventLog] = field(default_factory=list)
    """The outermost traces in which the project calls it."""
    has_unseen_callers: bool = True
    """Some caller is not among them, so `own` has to hold as well."""
    is_mentioned: bool = False

    @property
    def all(self) -> list[EventLog]:
        return [*self.outer, self.own] if self.has_unseen_callers else self.outer


class ContextBuilder:
    def __init__(self, project: Project, names: Names, guards: Guards) -> None:
        self.callers = CallerIndex(project, names)
        self.names = names
        self._guards = guards
        share = _SHARED_WORK // project.size
        self._share = min(max(share, _LEAST_WORK_A_FILE), _MOST_WORK_A_FILE)
        self._is_large = self._share < _LARGE_BELOW
        self._work_left = self._share
        self.work = 0
        self._logs: dict[tuple[Site, Focus], EventLog] = {}

    @property
    def has_work_to_spare(self) -> bool:
        """True in a small project, until this file has used up its share."""
        return self._work_left > _WORK_A_FAULT + self.work // 4

    def is_too_long(self, unit: Site) -> bool:
        """In a very large project a scout would give up long before this function's end."""
        is_trained = is_trained_name(getattr(unit.node, "name", ""))
        return self._is_large and not is_trained and _length(unit) > _LONGEST_CHEAP

    def contexts(self, unit: Site, question: Question) -> Contexts:
        is_lean = question.subjects or (self._is_large and not question.concerns_fault)
        expanded = frozenset[ast.AST]() if is_lean else None
        focus = Focus(unit.node, frozenset(), frozenset(), (), expanded, question.is_cheap_pass)
        if question.is_cheap_pass:
            focus = replace(
                focus, most_work=min(max(self._share, _LEAST_WORK_CHEAP), _MOST_WORK_CHEAP)
            )
        elif is_lean and not question.concerns_fault and self._is_large:
            focus = replace(focus, most_work=_LEAST_WORK_CHEAP)
        elif is_lean:
            focus = replace(focus, most_work=_MOST_WORK_LEAN)
        focus = replace(_widened(focus, unit), copied=question.copied)
        found = Contexts(self.interpret(unit, focus, question))
        if not isinstance(unit.node, ast.Module) and question.is_open(found.own):
            allowed = (
                3 * self._share + _WORK_A_FAULT if question.concerns_fault else self._work_left
            )
            if self._is_large and not (question.is_cheap_pass or question.concerns_fault):
                allowed = 0
            allowed = max(allowed, question.least_work(found.own))
            start = self.work
            climb = _Climb(self, question, question.longest_caller(found.own), self.work + allowed)
            found.outer, is_all = climb.above(unit, focus, 1)
            found.has_unseen_callers, found.is_mentioned = not is_all, climb.is_mentioned
            self._work_left -= 0 if question.concerns_fault else self.work - start
        return found

    def interpret(self, root: Site, focus: Focus, question: Question) -> EventLog:
        for _ in range(_MOST_REFINEMENTS + 1):
            if (root, focus) not in self._logs:
                self._logs[root, focus] = entry_points.interpret(
                    root, focus, self.names, self._guards
                )
                self.work += self._logs[root, focus].work
            log = self._logs[root, focus]
            if question.subjects is None or focus.expanded is None:
                break
            skipped = {call for storage in question.subjects(log) for call in storage.skipped_calls}
            if skipped <= focus.expanded or question.is_answered(log):
                break
            focus = replace(focus, expanded=focus.expanded | skipped)
        return log

    def is_called_in_training(self, unit: Site, levels: int | None = None) -> bool:
        """By the look of its callers' text, whether it can get a tensor that autograd watches."""
        if levels is None:
            levels = 1 if self._is_large else _MOST_LEVELS_CHEAP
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
        self, builder: ContextBuilder, question: Question, longest_caller: int, most_work: int
    ) -> None:
        self._longest_caller = longest_caller
        self._builder = builder
        self._question = question
        self._levels = _MOST_LEVELS_CHEAP if question.is_cheap_pass else _MOST_LEVELS
        self._most_work = most_work
        self._callers_left = _MOST_CALLERS
        self.is_mentioned = False

    def above(self, callee: Site, focus: Focus, level: int) -> tuple[list[EventLog], bool]:
        """The outermost traces through the callers of `callee`, and whether those are all."""
        if isinstance(callee.node, ast.Module) or level > self._levels or self._is_spent:
            self.is_mentioned = True
            return [], False
        callers = self._builder.callers.of(callee)
        if callers.is_only_definition:
            focus = replace(
                focus, by_name=(*focus.by_name, (getattr(callee.node, "name", ""), callee))
            )
        logs, is_all = list[EventLog](), callers.is_complete
        self.is_mentioned |= bool(callers.units) or not is_all
        for caller in callers.units:
            if self._is_spent:
                return logs, False
            if caller.node not in focus.functions:
                self._callers_left -= 1
                found, is_whole = self._through(caller, callee, _widened(focus, caller), level)
                logs += found
                is_all &= is_whole
        return logs, is_all and bool(logs)

    @property
    def _is_spent(self) -> bool:
        return self._builder.work >= self._most_work or self._callers_left <= 0

    def _through(
        self, caller: Site, callee: Site, focus: Focus, level: int
    ) -> tuple[list[EventLog], bool]:
        length, work_left = _length(caller), self._most_work - self._builder.work
        is_costly = length > self._longest_caller or length * _WORK_A_LINE > work_left
        if is_costly and not (level == 1 and _passes_parameter(caller, callee)):
            return [], False
        if self._question.is_cheap_pass and not builds_graphs(caller):
            return self.above(caller, focus, level + 1)
        log = self._builder.interpret(caller, focus, self._question)
        reaches = focus.watched in log.entered
        if not reaches and _is_another_method(callee, log):
            return [], True
        if reaches and not log.is_exercised and not self._question.is_open(log):
            return [log], not log.is_partial
        further, is_closed = self.above(caller, focus, level + 1)
        # A caller further up that skipped some model may have missed a path to this one.
        is_closed &= not (
            reaches
            and self._question.keeps(log)
            and any("forward" in each.unfollowed for each in further)
        )
        if is_closed or not reaches:
            return further, is_closed
        return [*further, log], not log.is_partial


def _passes_parameter(caller: Site, callee: Site) -> bool:
    """Handing a layer's weight to a function that writes is worth a trace at any size."""
    lines, (first, _, last, _) = caller.module.source.lines, position(caller.node)
    calls = caller.module.lines_naming(getattr(callee.node, "name", ""))
    return any(first <= n <= last and _PARAMETER.search(lines[n - 1]) for n in calls)


def _length(unit: Site) -> int:
    """In lines, without those of a script's definitions, which it does not run."""
    if not isinstance(unit.node, ast.Module):
        return position(unit.node)[2] - unit.line
    state = (s for s in unit.node.body if not isinstance(s, FunctionNode | ast.ClassDef))
    return sum(position(statement)[2] - statement.lineno + 1 for statement in state)


def _is_another_method(callee: Site, log: EventLog) -> bool:
    """The caller's mention of the name turned out to mean some other class's method."""
    is_method = is_called_by_name(callee) and isinstance(scope_of(callee), ast.ClassDef)
    name = getattr(callee.node, "name", "")
    others = (node for node in log.entered if getattr(node, "name", None) == name)
    return (
        is_method and callee.node not in log.entered and name not in log.unfollowed and any(others)
    )


def _widened(focus: Focus, unit: Site) -> Focus:
    scope = scope_of(unit)
    classes = focus.classes | {scope} if isinstance(scope, ast.ClassDef) else focus.classes
    return replace(focus, functions=focus.functions | {unit.node}, classes=classes)
