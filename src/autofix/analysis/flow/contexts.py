"""The traces in which a function runs: its own, and its callers' as far up as a question needs."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field

from autofix.analysis.flow import tracing
from autofix.analysis.flow.callers import CallerIndex, is_called_by_name, scope_of
from autofix.analysis.flow.events import Trace
from autofix.analysis.flow.run import Focus
from autofix.analysis.guards import Guards
from autofix.analysis.module import Site
from autofix.analysis.names import Names
from autofix.analysis.project import Project

_MOST_LEVELS = 5
_MOST_TRACES = 16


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
        self._names = names
        self._guards = guards
        self._traces: dict[tuple[Site, Focus], Trace] = {}

    def own(self, unit: Site) -> Trace:
        return self._trace(unit, _widened(Focus(unit.node, frozenset(), frozenset()), unit))

    def contexts(self, unit: Site, needs_callers: Callable[[Trace], bool]) -> Contexts:
        """Goes up the callers while `needs_callers` says that a trace leaves the question open."""
        found = Contexts(self.own(unit))
        if isinstance(unit.node, ast.Module) or not needs_callers(found.own):
            return found
        budget = _MOST_TRACES

        def above(callee: Site, focus: Focus, level: int) -> tuple[list[Trace], bool]:
            """The outermost traces through the callers of `callee`, and whether that is all."""
            nonlocal budget
            callers = self.callers.of(callee)
            name = getattr(callee.node, "name", "")
            if callers.is_only_definition:
                focus = Focus(
                    focus.watched, focus.functions, focus.classes, (*focus.by_name, (name, callee))
                )
            traces, is_all = list[Trace](), callers.is_complete
            found.is_mentioned |= bool(callers.units) or not is_all
            for caller in callers.units:
                if caller.node in focus.functions:
                    continue
                if level > _MOST_LEVELS or (budget := budget - 1) < 0:
                    return traces, False
                wider = _widened(focus, caller)
                trace = self._trace(caller, wider)
                reaches = unit.node in trace.entered
                is_script = isinstance(caller.node, ast.Module)
                if (
                    not reaches
                    and is_called_by_name(callee)
                    and isinstance(scope_of(callee), ast.ClassDef)
                    and name not in trace.unfollowed
                    and callee.node not in trace.entered
                ):
                    continue  # That was another class's method of the same name.
                is_open = not reaches or trace.is_exercised or needs_callers(trace)
                further, is_closed = (
                    above(caller, wider, level + 1) if is_open and not is_script else ([], False)
                )
                traces += further
                if not is_closed and reaches:
                    traces.append(trace)
                is_all &= (is_closed or reaches) and not trace.is_partial
            return traces, is_all and bool(traces)

        focus = _widened(Focus(unit.node, frozenset(), frozenset()), unit)
        found.outer, is_all = above(unit, focus, 1)
        found.has_unseen_callers = not is_all
        return found

    def _trace(self, root: Site, focus: Focus) -> Trace:
        if (root, focus) not in self._traces:
            self._traces[root, focus] = tracing.trace(root, focus, self._names, self._guards)
        return self._traces[root, focus]


def _widened(focus: Focus, unit: Site) -> Focus:
    scope = scope_of(unit)
    classes = focus.classes | {scope} if isinstance(scope, ast.ClassDef) else focus.classes
    return Focus(focus.watched, focus.functions | {unit.node}, classes, focus.by_name)
