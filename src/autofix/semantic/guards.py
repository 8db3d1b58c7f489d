"""Which target releases run a piece of code."""

from __future__ import annotations

import ast
import weakref
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from autofix.semantic import fallbacks
from autofix.semantic.evaluation import Evaluator
from autofix.semantic.installation import Installation, across
from autofix.semantic.module import FunctionNode, Module
from autofix.semantic.names import Names
from autofix.semantic.scopes import Comprehension
from autofix.semantic.syntax import last_name
from autofix.semantic.target import Target
from autofix.semantic.version_hints import may_be_version_check

Condition = tuple[ast.expr | ast.Try, bool]
"""A test and the truth it needs to have, or a `try` and whether its body needs to succeed."""

_MISSING_NAME = frozenset({"ImportError", "AttributeError"})
_PROBES = (b"hasattr", b"getattr")
_LEAVES = ast.Return | ast.Raise | ast.Continue | ast.Break


class Guards:
    def __init__(self, names: Names, target: Target) -> None:
        self._names = names
        self._target = target
        self._outcomes: dict[ast.expr, bool | None] = {}
        self._reaching: dict[ast.AST, Target | None] = {}
        self._early_exits: dict[ast.stmt, list[tuple[int, Condition]]] = {}
        self._deciding: set[ast.AST] = set()
        # A cycle would keep every syntax tree alive until the collector runs.
        names.binds = partial(Guards._binds, weakref.proxy(self))

    def outcome(self, module: Module, test: ast.expr) -> bool | None:
        """What a condition gives on every target release, or None if the source does not say."""
        if isinstance(test, ast.Constant):
            return bool(test.value)
        if not may_be_version_check(module, test):
            return None
        if test not in self._outcomes:
            answers = across(self._target, False, lambda on: self._decide(module, test, on))
            found = {answer for _, answer in answers}
            self._outcomes[test] = found.pop() if len(found) == 1 else None
        return self._outcomes[test]

    def is_decided(self, module: Module, attempt: ast.Try) -> bool:
        """Whether it is known for every target release whether the body of a `try` succeeds."""
        answers = across(self._target, True, lambda on: self._decide(module, attempt, on))
        return all(answer is not None for _, answer in answers)

    def differs_by_release(self, module: Module, test: ast.expr, releases: Target) -> bool:
        """Whether a condition gives several answers across these releases."""
        answers = across(releases, False, lambda on: self._decide(module, test, on))
        return len({answer for _, answer in answers}) > 1

    def deciding_packages(self, module: Module, test: ast.expr, outcome: bool) -> set[str]:
        """The packages whose target releases give a condition this outcome, with any patch."""
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return self.deciding_packages(module, operand, not outcome)
            case ast.BoolOp(op, parts):
                found = [self.deciding_packages(module, part, outcome) for part in parts]
                is_one_enough = isinstance(op, ast.Or) == outcome
                return set().union(*found) if is_one_enough or all(found) else set()
        if self.outcome(module, test) != outcome:
            return set()
        ranges = {name: self._target.releases(name) for name in self._target.packages}
        target, ask = replace(self._target, ranges=ranges), partial(self._decide, module, test)
        answers = [each for patch in range(100) for each in across(target, False, ask, (patch,))]
        is_settled = all(answer == outcome for _, answer in answers)
        return {name for chosen, _ in answers for name in chosen} if is_settled else set()

    def is_dead(self, module: Module, node: ast.AST) -> bool:
        """Whether no target release runs `node`, or the code is ready for it to fail."""
        if self.reaching(module, node) is None:
            return True
        return self._is_only_tried(module, node) or self._is_last_resort(module, node)

    def reaching(self, module: Module, node: ast.AST) -> Target | None:
        """The target, narrowed to the releases that may run `node`. None if there are none."""
        if node not in self._reaching:
            self._reaching[node] = self._narrowed(module, list(self.conditions(module, node)))
        return self._reaching[node]

    def deciding_checks(self, module: Module, node: ast.AST) -> list[ast.expr]:
        """The version checks that lead every target release to `node`."""
        return [
            test
            for test, needed in self.conditions(module, node)
            if not isinstance(test, ast.Try | ast.Constant) and self.outcome(module, test) == needed
        ]

    def controlling_tests(self, module: Module, node: ast.AST) -> list[ast.expr]:
        """The conditions around `node`, and those of the early exits before it."""
        return [test for test, _ in self.conditions(module, node) if isinstance(test, ast.expr)]

    def _narrowed(self, module: Module, conditions: list[Condition]) -> Target | None:
        def passes(on: Installation) -> bool:
            return not any(self._decide(module, c, on) == (not need) for c, need in conditions)

        live = [chosen for chosen, passed in across(self._target, True, passes) if passed]
        if not live:
            return None
        ranges = dict(self._target.ranges)
        for package in ranges:
            if all(package in chosen for chosen in live):
                ranges[package] = tuple(sorted({chosen[package][:2] for chosen in live}))
        return replace(self._target, ranges=ranges)

    def _decide(self, module: Module, test: ast.expr | ast.Try, on: Installation) -> bool | None:
        if test in self._deciding:
            return None
        self._deciding.add(test)
        try:
            if isinstance(test, ast.Try):
                return fallbacks.succeeds(self._names, module, test, on)
            if not isinstance(test, ast.Constant) and not may_be_version_check(module, test):
                return None
            evaluator = Evaluator(self._names, on, lambda m, node: self._runs(m, node, on))
            return evaluator.decides(module, test)
        finally:
            self._deciding.discard(test)

    def _runs(self, module: Module, node: ast.AST, on: Installation) -> bool | None:
        """Whether a binding takes effect whenever its scope runs."""
        surely = True
        for outer in module.ancestors(node):
            if isinstance(outer, FunctionNode | ast.ClassDef | ast.Module):
                break
            conditions = list(_branch(outer, node))
            if isinstance(outer, ast.Try) and node in outer.body and outer.handlers:
                conditions = [(outer, True)]
            if isinstance(outer, ast.For | ast.While | ast.match_case):
                surely = False
            for test, needed in conditions:
                found = self._decide(module, test, on)
                if found == (not needed):
                    return False
                surely = surely and found is not None
            node = outer
        return surely or None

    def _binds(self, module: Module, node: ast.AST) -> bool:
        answers = across(self._target, True, lambda on: self._runs(module, node, on))
        return any(runs is not False for _, runs in answers)

    def _is_only_tried(self, module: Module, node: ast.AST) -> bool:
        inner = node
        for outer in module.ancestors(node):
            if isinstance(outer, FunctionNode | ast.Lambda):
                break
            in_body = isinstance(outer, ast.Try) and inner in outer.body
            if isinstance(outer, ast.Try) and in_body:
                if fallbacks.has_fallback(self._names, module, outer, node, self._target):
                    return True
            elif isinstance(outer, ast.With) and inner in outer.body and _expects_a_failure(outer):
                return True
            inner = outer
        return False

    def _is_last_resort(self, module: Module, node: ast.AST) -> bool:
        """Whether it is an old name for the case that a name which no table knows is missing."""
        if module.words.isdisjoint(_PROBES):
            return False
        for test, needed in self.conditions(module, node):
            match test:
                case ast.UnaryOp(ast.Not(), operand):
                    test, needed = operand, not needed
                case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
                    test, needed = left, needed == isinstance(op, ast.IsNot)
            if needed or not fallbacks.stands_in(self._names, module, test, node, self._target):
                continue
            if isinstance(test, ast.expr) and self.outcome(module, test) is None:
                return True
        return False

    def conditions(self, module: Module, node: ast.AST) -> Iterator[Condition]:
        """The outcomes that it takes for `node` to run, from the inside outwards."""
        for outer in module.ancestors(node):
            yield from _branch(outer, node)
            # A module that refuses today's release has to be mended all the same.
            if isinstance(node, ast.stmt) and outer is not module.tree:
                exits = self._exits(module.block(node))
                yield from (condition for line, condition in exits if line < node.lineno)
            if isinstance(outer, ast.Try) and node in outer.body:
                yield from self._after_failed_import(module, outer, node)
            node = outer

    def _exits(self, block: list[ast.stmt]) -> list[tuple[int, Condition]]:
        """What it takes to get past each early exit of a block, with the line of the exit."""
        if block[0] not in self._early_exits:
            exits = [(each.lineno, past) for each in block for past in self._getting_past(each)]
            self._early_exits[block[0]] = exits
        return self._early_exits[block[0]]

    def _getting_past(self, statement: ast.stmt) -> Iterator[Condition]:
        if isinstance(statement, ast.Try):
            if isinstance(statement.body[-1], ast.Return) and statement.handlers:
                yield statement, False
            return
        while isinstance(statement, ast.If):
            if not isinstance(statement.body[-1], _LEAVES):
                if statement.orelse and isinstance(statement.orelse[-1], _LEAVES):
                    yield statement.test, True
                return
            yield statement.test, False
            if len(statement.orelse) != 1:
                return
            statement = statement.orelse[0]

    def _after_failed_import(
        self, module: Module, attempt: ast.Try, statement: ast.AST
    ) -> Iterator[Condition]:
        """What follows an import that has a fallback runs only where the import works."""
        first = attempt.body[0]
        if (
            statement is not first
            and isinstance(first, ast.Import | ast.ImportFrom)
            and fallbacks.has_fallback(self._names, module, attempt, first, self._target)
        ):
            yield ast.Try([first], attempt.handlers, [], []), True


def _expects_a_failure(block: ast.With) -> bool:
    """Holds for `pytest.raises(...)`, and for `suppress(ImportError)` around one statement."""
    match block.items[0].context_expr:
        case ast.Call(manager, errors) if last_name(manager) == "suppress":
            return len(block.body) == 1 and not _MISSING_NAME.isdisjoint(map(last_name, errors))
        case ast.Call(manager):
            return "raises" in last_name(manager).lower()
    return False


def _branch(outer: ast.AST, node: ast.AST) -> Iterator[Condition]:
    """What it takes to get from `outer` into its child `node`."""
    if isinstance(outer, ast.If) and node is not outer.test:
        yield outer.test, node in outer.body
    elif isinstance(outer, ast.IfExp) and node is not outer.test:
        yield outer.test, node is outer.body
    elif isinstance(outer, ast.BoolOp):
        for earlier in outer.values:
            if earlier is node:
                break
            yield earlier, isinstance(outer.op, ast.And)
    elif isinstance(outer, Comprehension) and not isinstance(node, ast.comprehension):
        yield from ((test, True) for each in outer.generators for test in each.ifs)
    elif isinstance(outer, ast.Try):
        if node in outer.handlers:
            yield outer, False
        elif node in outer.orelse:
            yield outer, True
