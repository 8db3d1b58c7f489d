"""The control-flow graph of one function, class body or script.

A step of the graph is a simple statement, the header of a compound one, an `except` or `case`
clause, or the target of a `for`. The scope itself is the first step.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import cast

from autofix.semantic.module import Module, Site, per_file
from autofix.semantic.scopes import Comprehension, scopes_around
from autofix.semantic.syntax import last_name

Steps = list[ast.AST]
_END = ast.Pass()
"""Stands for a normal end of the scope. A path that raises never gets here."""
_TRY = (ast.Try, getattr(ast, "TryStar", ast.Try))
_SWALLOWING = ("suppress", "raises", "assertRaises")


class ControlFlow:
    def __init__(self, scope: ast.AST) -> None:
        self._before: dict[ast.AST, Steps] = {scope: []}
        self._jumps: dict[type[ast.stmt], Steps] = {ast.Return: [], ast.Break: [], ast.Continue: []}
        body = scope.__dict__["body"]
        ends = self._block(body if isinstance(body, list) else [], [scope])
        self._before[_END] = ends + self._jumps[ast.Return]

    def step_of(self, site: Site) -> ast.AST:
        return next(n for n in (site.node, *site.module.ancestors(site.node)) if n in self._before)

    def before(self, step: ast.AST, stop: Callable[[ast.AST], bool]) -> Iterator[ast.AST]:
        """The steps that can run before this one, going back no further than where `stop` holds."""
        return _search(self._before, step, stop)

    def after(self, step: ast.AST, stop: Callable[[ast.AST], bool]) -> Iterator[ast.AST]:
        return _search(self._after, step, stop)

    @cached_property
    def _after(self) -> Mapping[ast.AST, Steps]:
        after = defaultdict(list)
        for step, earlier in self._before.items():
            for each in earlier:
                after[each].append(step)
        return after

    def _block(self, body: Sequence[ast.stmt], ends: Steps) -> Steps:
        """Links the statements behind `ends`, and gives the steps from which the code goes on."""
        for statement in body:
            self._before[statement] = list(ends)
            ends = self._statement(statement)
        return ends

    def _statement(self, node: ast.stmt) -> Steps:
        match node:
            case ast.If():
                return self._block(node.body, [node]) + self._block(node.orelse, [node])
            case ast.For() | ast.AsyncFor() | ast.While():
                return self._loop(node)
            case ast.With() | ast.AsyncWith():
                first = len(self._before) - 1
                ends = self._block(node.body, [node])
                return list(self._before)[first:] if any(map(_swallows, node.items)) else ends
            case ast.Match():
                # A case that fails its guard has bound its names all the same.
                tried: Steps = [node, *node.cases]
                self._before.update({case: tried[:n] for n, case in enumerate(node.cases, 1)})
                return tried + [end for c in node.cases for end in self._block(c.body, [c])]
            case ast.Return() | ast.Break() | ast.Continue():
                self._jumps[type(node)].append(node)
                return []
            case ast.Raise():
                return []
        return self._try(cast(ast.Try, node)) if isinstance(node, _TRY) else [node]

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> Steps:
        outer, self._jumps = self._jumps, {**self._jumps, ast.Break: [], ast.Continue: []}
        head = node if isinstance(node, ast.While) else node.target
        entries = self._before.setdefault(head, [node])
        entries += self._block(node.body, [head]) + self._jumps[ast.Continue]
        breaks, self._jumps = self._jumps[ast.Break], outer
        if not isinstance(node, ast.While):
            return self._block(node.orelse, list(entries)) + breaks
        is_endless = isinstance(node.test, ast.Constant) and bool(node.test.value)
        return self._block(node.orelse, [] if is_endless else [node]) + breaks

    def _try(self, node: ast.Try) -> Steps:
        first = len(self._before) - 1
        ends = self._block(node.body, [node])
        # Any step of the body may raise, before or after it has had its effect.
        tried = list(self._before)[first:]
        ends = self._block(node.orelse, ends)
        for handler in node.handlers:
            self._before[handler] = tried
            ends = ends + self._block(handler.body, [handler])
        if not node.finalbody:
            return ends
        inside = list(self._before)[first:]
        last = self._block(node.finalbody, inside)
        for jumps in self._jumps.values():
            jumps += last if not set(jumps).isdisjoint(inside) else []
        return last if ends else []


def _swallows(item: ast.withitem) -> bool:
    """Whether the code may go on after an error in the body of the `with`."""
    manager = item.context_expr
    return isinstance(manager, ast.Call) and last_name(manager.func) in _SWALLOWING


def _search(
    edges: Mapping[ast.AST, Steps], start: ast.AST, stop: Callable[[ast.AST], bool]
) -> Iterator[ast.AST]:
    seen, pending = set[ast.AST](), list(edges[start])
    while pending:
        if (step := pending.pop()) not in seen:
            seen.add(step)
            yield step
            pending += () if stop(step) else edges[step]


@per_file
def control_flow(module: Module, scope: ast.AST) -> ControlFlow:
    return ControlFlow(scope)


def running_scope(site: Site) -> ast.AST:
    """The function, lambda, class body or script that evaluates a node."""
    return next(
        s for s in scopes_around(site.module, site.node) if not isinstance(s, Comprehension)
    )


def can_follow(later: Site, first: Site, avoiding: Site | None = None) -> bool:
    """Whether `later` may run in another step after `first`, without `avoiding` in between.

    In another scope it always may.
    """
    scope = running_scope(first)
    if running_scope(later) is not scope:
        return True
    flow = control_flow(first.module, scope)
    stops = [flow.step_of(avoiding)] if avoiding and running_scope(avoiding) is scope else []
    return flow.step_of(later) in flow.after(flow.step_of(first), stops.__contains__)


def always_follows(later: Sequence[Site], first: Site) -> bool:
    """Whether each path from `first` to the end of its scope evaluates one of `later`.

    A loop is taken to run at least once, and a path that raises does not count.
    """
    scope = running_scope(first)
    flow = control_flow(first.module, scope)
    steps = set[ast.AST]()
    for site in (each for each in later if running_scope(each) is scope):
        if not _is_short_circuited(site, step := flow.step_of(site), first):
            steps.add(step)
            # The loop stands for a step that is directly in its body.
            while isinstance(loop := site.module.parent(step), ast.For | ast.While):
                if step not in loop.body or loop in first.module.ancestors(first.node):
                    break
                steps.add(step := loop)
    start = flow.step_of(first)
    return start in steps or _END not in flow.after(start, steps.__contains__)


def _is_short_circuited(site: Site, step: ast.AST, first: Site) -> bool:
    """Whether the node is in a part of its step that may be skipped, and `first` is not."""
    inner, shared = site.node, {first.node, *first.module.ancestors(first.node)}
    for outer in site.module.ancestors(inner):
        if inner is step or inner in shared:
            break
        match outer:
            case ast.IfExp(test) | ast.BoolOp(_, [test, *_]) if inner is not test:
                return True
        inner = outer
    return False
