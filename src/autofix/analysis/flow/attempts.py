"""`try` statements. A handler starts from before the body, or from where that made an alias."""

from __future__ import annotations

import ast
from functools import partial

from autofix.analysis.flow import statements
from autofix.analysis.flow.conditions import ALWAYS, UNUSUAL
from autofix.analysis.flow.reading import reachable
from autofix.analysis.flow.run import Attempt, Exit, Run
from autofix.analysis.flow.values import NONE, Value

_MOST_STATES = 8


def execute(run: Run, node: ast.Try) -> bool:
    if not node.handlers:
        alive = statements.execute(run, node.body)
        return statements.execute(run, node.finalbody) and alive
    frame, start, mark = run.frame, run.when, len(run.journal)
    works, fails = run.conditions.fresh()
    attempt = Attempt(mark, [Exit(start | fails | UNUSUAL, {})], mark, len(run.trace.writes))

    def body() -> Value | None:
        outer, run.when = frame.attempt, start | works
        # A scout looks for faults, and none is sought on the path of an exception.
        frame.attempt = None if run.focus.is_scouting else attempt
        alive = statements.execute(run, node.body)
        frame.attempt = outer
        if outer:
            outer.raises += [_within(run, each, outer, mark) for each in attempt.raises[1:]]
        return NONE if alive and statements.execute(run, node.orelse) else None

    def handlers() -> Value | None:
        run.merge(attempt.raises, start)
        run.when = start | UNUSUAL | run.conditions.any_of([each.when for each in attempt.raises])
        sides = zip(run.conditions.exclusive(len(node.handlers)), node.handlers, strict=True)
        return run.branch([(when, partial(_handle, run, handler)) for when, handler in sides])

    alive = run.branch([(ALWAYS, body), (ALWAYS, handlers)]) is not None
    return statements.execute(run, node.finalbody) and alive


def _within(run: Run, raised: Exit, outer: Attempt, mark: int) -> Exit:
    """What no inner handler takes goes on to the outer ones, with what was stored between."""
    between = {(id(s), key): (s, s.get(key)) for s, key, _ in run.journal[outer.mark : mark]}
    return Exit(raised.when, {**between, **raised.changes})


def _handle(run: Run, handler: ast.ExceptHandler) -> Value | None:
    if handler.name:
        run.store(run.frame.variables, handler.name, run.fresh("other"))
    return NONE if statements.execute(run, handler.body) else None


def may_raise(run: Run, attempt: Attempt) -> None:
    """The next statement may raise. That matters if an alias or a write came since the last."""
    stored = [slots[key] for slots, key, _ in run.journal[attempt.stores :] if key in slots]
    has_written = len(run.trace.writes) > attempt.writes
    attempt.stores, attempt.writes = len(run.journal), len(run.trace.writes)
    aliases = [thing for thing, _ in reachable(run, stored, into_objects=False) if thing.parent]
    if not aliases and not has_written:
        return
    goes_on, raises = run.conditions.fresh()
    # Beyond the bound, the first states and the latest one are kept.
    del attempt.raises[_MOST_STATES:]
    attempt.raises.append(Exit(run.when | raises | UNUSUAL, run.exit(attempt.mark).changes))
    run.when |= goes_on
