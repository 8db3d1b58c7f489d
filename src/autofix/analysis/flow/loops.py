"""Loops and comprehensions. One of unknown length runs twice, to see what a pass leaves behind."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from autofix.analysis.flow import assignments, expressions, mappings, sequences, statements
from autofix.analysis.flow.conditions import ALWAYS, UNUSUAL, When
from autofix.analysis.flow.joining import bounded
from autofix.analysis.flow.reading import deferred, reachable, read, use_up
from autofix.analysis.flow.run import Exit, Frame, Loop, Run
from autofix.analysis.flow.values import NONE, Instance, Lazy, Options, Row, Table, Value, new_list
from autofix.analysis.scopes import Comprehension

_MOST_EXACT_PASSES = 6
_MOST_PASSES_IN_ALL = 32
"""Bounds the product over nested loops."""


def _plan(run: Run, row: Row) -> tuple[Sequence[Value], Options]:
    """The items that surely come, and those that stand for an unknown number more."""
    room = _MOST_PASSES_IN_ALL // run.passes
    if len(row.head) > min(room, _MOST_EXACT_PASSES):
        row = sequences.loosened(row)
    count = 2 if room >= 2 and (run.frame.in_focus or run.passes == 1) else 1
    if room < 2 and len(row.tail) > 1 and not row.aligned:
        return row.head, [(sequences.item(run, Row(tail=row.tail), run.number()), ALWAYS)]
    return row.head, sequences.later_passes(run, row, count) if row.tail else ()


def _one_by_one(run: Run, value: Value, node: ast.expr) -> tuple[Row, set[Lazy]]:
    """The items, and the iterators that give them, which go on running between the passes."""
    before = run.iterators
    row = sequences.items(run, value, run.site(node))
    iterators, run.iterators = set(before).difference(run.iterators), before
    return row, iterators


def for_loop(run: Run, node: ast.For | ast.AsyncFor) -> bool:
    row, iterators = _one_by_one(run, expressions.evaluate(run, node.iter), node.iter)
    sure, possible = _plan(run, row)

    def one_pass(value: Value) -> bool:
        assignments.assign(run, node.target, value)
        return statements.execute(run, node.body)

    alive = _run_loop(
        run,
        node,
        [partial(one_pass, value) for value in sure],
        [(partial(one_pass, value), when) for value, when in possible],
    )
    use_up(run, iterators)
    return alive


def while_loop(run: Run, node: ast.While) -> bool:
    def one_pass() -> bool:
        # Only the reads of the test matter: how often it holds is not worked out.
        expressions.test(run, node.test)
        return statements.execute(run, node.body)

    count = 2 if run.passes * 2 <= _MOST_PASSES_IN_ALL else 1
    return _run_loop(run, node, [], [(one_pass, ALWAYS)] * count)


def _run_loop(
    run: Run,
    node: ast.For | ast.AsyncFor | ast.While,
    sure: list[Callable[[], bool]],
    possible: list[tuple[Callable[[], bool], When]],
) -> bool:
    frame, start, passes = run.frame, run.when, run.passes
    loop, returns = Loop(len(run.journal)), len(frame.returns)
    frame.loops.append(loop)
    run.passes *= max(1, len(sure) + len(possible))
    alive = all(_one_pass(run, loop, body) for body in sure)
    ends: list[Exit] = []
    if alive and possible:
        runs, never_runs = run.conditions.loop()
        ends.append(Exit(run.when | never_runs, run.exit(loop.mark).changes))
        run.when |= runs
        run.open_loops += 1
        writes = len(run.trace.writes)
        alive = _possible_passes(run, loop, possible)
        if alive and len(run.trace.writes) > writes and not run.focus.is_scouting:
            _read_in_later_passes(run, node)
        run.open_loops -= 1
        if not alive and not loop.breaks:
            ends[0].when &= ~UNUSUAL
    run.passes = passes
    frame.loops.pop()
    if alive and statements.execute(run, node.orelse):
        if not ends and not loop.breaks:
            return True
        ends.append(run.exit(loop.mark))
    ends += loop.breaks
    run.undo(loop.mark)
    run.when = start
    if ends:
        run.merge(ends, start)
        if len(frame.returns) > returns:
            run.go_on_from(ends, start)
    return bool(ends)


def _possible_passes(run: Run, loop: Loop, possible: list[tuple[Callable[[], bool], When]]) -> bool:
    is_scouting = run.focus.is_scouting and len(possible) == 2
    # The first pass may know that its counter is 0, so the second is the one that stands for all.
    for body, when in possible[::-1] if is_scouting else possible:
        writes, repeated = len(run.trace.writes), run.frame.repeated_loops
        if not _perhaps(run, when, partial(_one_pass, run, loop, body)):
            return False
        new = run.trace.writes[writes:]
        has_written = any(write.function is run.focus.watched or write.layer for write in new)
        if is_scouting and (not has_written or run.frame.repeated_loops > repeated):
            return True
    run.frame.repeated_loops += 1
    return True


def _read_in_later_passes(run: Run, loop: ast.For | ast.AsyncFor | ast.While) -> None:
    """A tensor may take more than two passes to come round, as in `older, old = old, new`."""
    variables = run.frame.variables
    carried = [variables[name] for name in _carried_names(loop) if name in variables]
    carried += [held for each in carried if type(each) is Instance for held in each.slots.values()]
    for thing, when in reachable(run, carried, into_objects=False):
        read(run, thing, when, None)


def _carried_names(loop: ast.For | ast.AsyncFor | ast.While) -> list[str]:
    """Those that a pass may read before it assigns them."""

    def names(nodes: Iterable[ast.AST], use: type[ast.expr_context]) -> list[str]:
        parts = (part for node in nodes for part in ast.walk(node))
        return [part.id for part in parts if type(part) is ast.Name and type(part.ctx) is use]

    def unassigned(block: list[ast.stmt]) -> list[str]:
        found, assigned = list[str](), set[str]()
        for statement in block:
            if isinstance(statement, ast.If):
                used = names([statement.test], ast.Load)
                used += unassigned(statement.body) + unassigned(statement.orelse)
            elif isinstance(statement, ast.For):
                used = names([statement.iter], ast.Load) + _carried_names(statement)
            else:
                used = names([statement], ast.Load)
            found += [name for name in used if name not in assigned]
            assigned.update(names(getattr(statement, "targets", ()), ast.Store))
        return list(dict.fromkeys(found))

    own = [] if isinstance(loop, ast.While) else names([loop.target], ast.Store)
    return [name for name in unassigned(loop.body) if name not in own]


def _one_pass(run: Run, loop: Loop, body: Callable[[], bool]) -> bool:
    start = run.when
    loop.pass_mark, loop.continues = len(run.journal), []
    mark, continues = loop.pass_mark, loop.continues
    alive = body()
    if not continues:
        return alive
    ends = [*continues, *([run.exit(mark)] if alive else [])]
    run.undo(mark)
    run.merge(ends, start)
    run.go_on_from(ends, start)
    return True


def _perhaps(run: Run, when: When, action: Callable[[], bool]) -> bool:
    if not when & ~run.when:
        return action()
    sides: list[tuple[When, Callable[[], Value | None]]] = [
        (when, lambda: NONE if action() else None),
        (run.conditions.negation(when & ~run.when), lambda: NONE),
    ]
    return run.branch(sides) is not None


def map_row(run: Run, row: Row, action: Callable[[Value], Value]) -> Row:
    sure, possible = _plan(run, row)
    head = tuple(action(value) for value in sure)
    run.open_loops += 1
    tail = [(action(value), when) for value, when in possible]
    run.open_loops -= 1
    return Row(head, tail, aligned=row.aligned or len(row.tail) == 1)


def comprehension(run: Run, node: Comprehension) -> Value:
    outer = run.frame
    first = expressions.evaluate(run, node.generators[0].iter)
    run.frame = Frame(
        outer.module, outer.function, {}, outer, in_focus=outer.in_focus, watched=outer.watched
    )
    head: list[Value] = []
    tail: list[tuple[Value, When]] = []
    start, aligned = run.when, len(node.generators) == 1

    def produce(is_sure: bool) -> Value:
        if isinstance(node, ast.DictComp):
            value: Value = Row(
                (expressions.evaluate(run, node.key), expressions.evaluate(run, node.value))
            )
        else:
            value = expressions.evaluate(run, node.elt)
        if is_sure and run.when == start and not tail:
            head.append(value)
        else:
            tail.append((value, run.when & ~start))
        return NONE

    def filtered(level: int, tests: list[ast.expr], is_sure: bool) -> Value:
        if tests:
            found = expressions.test(run, tests[0])
            expressions.choose(
                run, found, lambda: filtered(level, tests[1:], is_sure), lambda: NONE
            )
        elif level + 1 < len(node.generators):
            iterate(level + 1, expressions.evaluate(run, node.generators[level + 1].iter), is_sure)
        else:
            produce(is_sure)
        return NONE

    def iterate(level: int, iterable: Value, is_sure: bool) -> None:
        nonlocal aligned
        generator, passes = node.generators[level], run.passes
        row, iterators = _one_by_one(run, iterable, generator.iter)
        sure, possible = _plan(run, row)
        aligned &= not generator.ifs and (row.aligned or len(row.tail) == 1)
        run.passes *= max(1, len(sure) + len(possible))
        for value in sure:
            assignments.assign(run, generator.target, value)
            filtered(level, generator.ifs, is_sure)
        run.open_loops += 1
        for value, when in possible:
            assignments.assign(run, generator.target, value)
            _perhaps(run, when, lambda: bool(filtered(level, generator.ifs, False)))
        run.open_loops -= 1
        run.passes = passes
        use_up(run, iterators)

    iterate(0, first, True)
    run.frame, run.when = outer, start
    row = Row(tuple(head), bounded(tail), aligned=aligned and bool(tail))
    if isinstance(node, ast.DictComp):
        table = Table({})
        mappings.update(run, table, row, run.site(node))
        return table
    if isinstance(node, ast.GeneratorExp):
        return deferred(run, row, [first], run.site(node), node)
    return new_list(row)
