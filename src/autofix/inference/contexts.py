"""The contexts in which a function runs: its own, and its callers' as far up as a question needs.

Each budget belongs to one run or to one question. A run that is taken from the cache is charged
like a new one, so no answer depends on what was asked before.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from autofix.inference import entry_points
from autofix.inference.callers import (
    code_matches,
    is_called_by_name,
    name_of,
    scope_of,
)
from autofix.inference.events import EventLog
from autofix.inference.flows import Flows
from autofix.inference.state import Focus
from autofix.semantic.guards import Guards
from autofix.semantic.module import Site

_MOST_LEVELS = 5
_MOST_LEVELS_CHEAP = 3
_MOST_CALLERS = 16
_MOST_REFINEMENTS = 2
_WORK_A_QUESTION = 4_000
"""No further run is started for a question that has had this much work."""
_WORK_A_FAULT = 25_000
_BUILDS_AN_OBJECT = re.compile(r"\b[A-Z]\w*\(")


@dataclass(frozen=True)
class Question:
    is_open: Callable[[EventLog], bool]
    """Whether a log leaves the answer to the callers of its root."""
    skipped: Callable[[EventLog], Iterable[ast.AST]] | None = None
    """If given, runs are lean, and this names the skipped calls that the answer depends on."""
    is_answered: Callable[[EventLog], bool] = lambda log: False
    """Whether a log will do as it is, whatever the calls that it skipped."""
    keeps: Callable[[EventLog], bool] = lambda log: False
    """Whether a log shows something that only a complete caller may take back."""
    is_cheap_pass: bool = False
    """It only asks whether a closer look is due."""
    is_relevant: Callable[[Site], bool] = lambda caller: True
    """Whether a caller is worth a cheap run. The search goes on above one that is not."""
    needs_builder: Callable[[EventLog], bool] = lambda log: False
    """Whether the answer lies with the code that builds the object of the root."""
    follows_steps: bool = False
    """It is about the weights that an optimizer's step rewrites."""
    copied: ast.AST | None = None
    """An expression of the function whose value gets a copy point."""
    concerns_fault: bool = False
    """It decides an edit of a write, so it needs copy points and reads, and gets more work."""


@dataclass
class Contexts:
    own: EventLog
    """The function called with unknown arguments."""
    outer: list[EventLog] = field(default_factory=list)
    """The outermost runs in which the project calls it."""
    has_unseen_callers: bool = True
    """Some caller is not among them, so `own` has to hold as well."""
    is_mentioned: bool = False
    """The project names the function somewhere, whether or not that caller was followed."""

    @property
    def all(self) -> list[EventLog]:
        return [*self.outer, self.own] if self.has_unseen_callers else self.outer


class ContextBuilder:
    def __init__(self, flows: Flows, guards: Guards) -> None:
        self.flows, self.callers = flows, flows.callers
        self.classes, self.names = flows.classes, flows.names
        self._guards = guards
        self._logs: dict[tuple[Site, Focus], EventLog] = {}

    def contexts(self, unit: Site, question: Question) -> Contexts:
        focus = Focus(
            unit.node,
            expanded=frozenset() if question.skipped else None,
            is_cheap_pass=question.is_cheap_pass,
            notes_copies=question.concerns_fault or question.copied is not None,
            copied=question.copied,
            follows_steps=question.follows_steps,
        )
        focus = _widened(focus, unit)
        search = _Search(self, question, unit)
        own, focus = search.run(unit, focus)
        found = Contexts(own)
        if not isinstance(unit.node, ast.Module) and question.is_open(found.own):
            found.outer, is_all = search.above(unit, focus, 1)
            found.has_unseen_callers, found.is_mentioned = not is_all, search.is_mentioned
            found.has_unseen_callers |= own.is_offered
            found.outer += self._from_builders(unit, question, search.runs)
        return found

    def _from_builders(
        self, unit: Site, question: Question, runs: dict[Site, tuple[EventLog, Focus]]
    ) -> list[EventLog]:
        """Builds an object as the project does, and then calls the method that needs its parts."""
        if any(question.is_answered(log) or question.keeps(log) for log, _ in runs.values()):
            return []
        for method, (log, focus) in reversed(runs.items()):
            if question.needs_builder(log) and (builders := self.callers.builders(method)):
                search, focus = _Search(self, question, unit), replace(focus, exercised=method.node)
                logs = [search.run(each, _widened(focus, each))[0] for each in builders]
                return [log for log in logs if focus.watched in log.entered]
        return []

    def interpret(self, root: Site, focus: Focus) -> EventLog:
        log = self._logs.get((root, focus))
        log = log or entry_points.interpret(root, focus, self.classes, self._guards)
        if not focus.is_cheap_pass:  # Each function has one cheap pass.
            self._logs[root, focus] = log
        return log


class _Search:
    """The runs that one question about one function takes, and what is left of its budget."""

    def __init__(self, builder: ContextBuilder, question: Question, unit: Site) -> None:
        self._builder = builder
        self._question = question
        self._unit = unit
        self._exhausted = builder.classes.project.exhausted
        self._levels = _MOST_LEVELS_CHEAP if question.is_cheap_pass else _MOST_LEVELS
        is_fault = question.concerns_fault or question.follows_steps
        self._work_left = _WORK_A_FAULT if is_fault else _WORK_A_QUESTION
        self._callers_left = _MOST_CALLERS
        self._seeks_builder = False
        self.is_mentioned = False
        self.runs: dict[Site, tuple[EventLog, Focus]] = {}
        """The last run from each root."""

    def run(
        self, root: Site, focus: Focus, refinements: int = _MOST_REFINEMENTS
    ) -> tuple[EventLog, Focus]:
        """Interprets `root`, and again with the skipped calls that matter to the question."""
        log, question = self._builder.interpret(root, focus), self._question
        self._work_left -= log.work
        if log.is_partial:
            self._exhausted.add(root)
        elif question.skipped and focus.expanded is not None and refinements:
            skipped = set(question.skipped(log))
            if skipped - focus.expanded and not question.is_answered(log) and self._can_go_on():
                wider = replace(focus, expanded=focus.expanded | skipped)
                return self.run(root, wider, refinements - 1)
        self.runs[root] = log, focus
        self._seeks_builder = self._seeks_builder or question.needs_builder(log)
        return log, focus

    def _can_go_on(self) -> bool:
        """Whether another run is within the budget. If not, the function is reported."""
        if is_spent := self._work_left <= 0 or self._callers_left <= 0:
            self._exhausted.add(self._unit)
        return not is_spent

    def above(self, callee: Site, focus: Focus, level: int) -> tuple[list[EventLog], bool]:
        """The outermost runs through the callers of `callee`, and whether those are all."""
        if isinstance(callee.node, ast.Module) or level > self._levels:
            self.is_mentioned = True
            return [], False
        callers = self._builder.callers.of(callee)
        if callers.items and self._builder.callers.is_only_method(callee):
            focus = replace(focus, by_name=(*focus.by_name, (name_of(callee.node), callee)))
        logs, is_all = list[EventLog](), callers.is_complete
        self.is_mentioned |= not callers.is_empty.is_yes
        for caller in callers:
            if not self._can_go_on():
                return logs, False
            if caller.node not in focus.functions:
                self._callers_left -= 1
                found, is_whole = self._through(caller, callee, _widened(focus, caller), level)
                logs += found
                is_all &= is_whole
        return logs, is_all and bool(logs)

    def _through(
        self, caller: Site, callee: Site, focus: Focus, level: int
    ) -> tuple[list[EventLog], bool]:
        may_build = self._seeks_builder and code_matches(caller, _BUILDS_AN_OBJECT)
        if not (may_build or self._question.is_relevant(caller)):
            return self.above(caller, focus, level + 1)
        log, focus = self.run(caller, focus)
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


def _is_another_method(callee: Site, log: EventLog) -> bool:
    """Whether the caller's mention of the name turned out to mean some other class's method."""
    name = name_of(callee.node)
    is_method = is_called_by_name(callee) and isinstance(scope_of(callee), ast.ClassDef)
    is_missed = callee.node not in log.entered and name not in log.unfollowed and not log.is_partial
    return is_method and is_missed and name in map(name_of, log.entered)


def _widened(focus: Focus, unit: Site) -> Focus:
    scope = scope_of(unit)
    classes = focus.classes | {scope} if isinstance(scope, ast.ClassDef) else focus.classes
    return replace(focus, functions=focus.functions | {unit.node}, classes=classes)
