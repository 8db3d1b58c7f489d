"""Executes `try`. A handler starts from before the body, or from where that made an alias."""

from __future__ import annotations

import ast
from functools import partial

from autofix.inference import statements
from autofix.inference.conditions import ALWAYS, UNUSUAL
from autofix.inference.reading import reachable
from autofix.inference.state import Exit, State, TryBlock
from autofix.inference.values import NONE, Value

_MOST_STATES = 8


def execute(state: State, node: ast.Try) -> bool:
    if not node.handlers:
        alive = statements.execute(state, node.body)
        return statements.execute(state, node.finalbody) and alive
    frame, start, mark = state.frame, state.when, len(state.journal)
    works, fails = state.conditions.fresh()
    try_block = TryBlock(mark, [Exit(start | fails | UNUSUAL, {})], mark, len(state.log.writes))

    def body() -> Value | None:
        outer, state.when = frame.try_block, start | works
        # A cheap pass looks for faults, and none is sought on the path of an exception.
        frame.try_block = None if state.focus.is_cheap_pass else try_block
        alive = statements.execute(state, node.body)
        frame.try_block = outer
        if outer:
            outer.raises += [_within(state, each, outer, mark) for each in try_block.raises[1:]]
        return NONE if alive and statements.execute(state, node.orelse) else None

    def handlers() -> Value | None:
        state.merge(try_block.raises, start)
        state.when = (
            start | UNUSUAL | state.conditions.any_of([each.when for each in try_block.raises])
        )
        sides = zip(state.conditions.exclusive(len(node.handlers)), node.handlers, strict=True)
        return state.branch([(when, partial(_handle, state, handler)) for when, handler in sides])

    alive = state.branch([(ALWAYS, body), (ALWAYS, handlers)]) is not None
    return statements.execute(state, node.finalbody) and alive


def _within(state: State, raised: Exit, outer: TryBlock, mark: int) -> Exit:
    """Passes an exception that no inner handler takes to the outer ones, with the stores."""
    between = {(id(s), key): (s, s.get(key)) for s, key, _ in state.journal[outer.mark : mark]}
    return Exit(raised.when, {**between, **raised.changes})


def _handle(state: State, handler: ast.ExceptHandler) -> Value | None:
    if handler.name:
        state.store(state.frame.variables, handler.name, state.fresh("other"))
    return NONE if statements.execute(state, handler.body) else None


def may_raise(state: State, try_block: TryBlock) -> None:
    """The next statement may raise. That matters if an alias or a write came since the last."""
    stored = [slots[key] for slots, key, _ in state.journal[try_block.stores :] if key in slots]
    has_written = len(state.log.writes) > try_block.writes
    try_block.stores, try_block.writes = len(state.journal), len(state.log.writes)
    aliases = [ref for ref, _ in reachable(state, stored, into_objects=False) if ref.parent]
    if not aliases and not has_written:
        return
    goes_on, raises = state.conditions.fresh()
    # Beyond the bound, the first states and the latest one are kept.
    del try_block.raises[_MOST_STATES:]
    try_block.raises.append(Exit(state.when | raises | UNUSUAL, state.exit(try_block.mark).changes))
    state.when |= goes_on
