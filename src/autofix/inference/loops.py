"""Executes loops and comprehensions. A loop of unknown length gets two passes."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from autofix.inference import assignments, expressions, mappings, pipelines, sequences, statements
from autofix.inference.conditions import ALWAYS, UNUSUAL, PathCondition
from autofix.inference.joining import bounded
from autofix.inference.loop_variables import carried_names, starts_a_total
from autofix.inference.reading import deferred, reachable, read, use_up
from autofix.inference.state import Exit, Frame, Loop, State
from autofix.inference.values import (
    NONE,
    DictValue,
    InstanceValue,
    Lazy,
    Options,
    Reference,
    TupleValue,
    Value,
    new_list,
    options,
)
from autofix.semantic import scopes
from autofix.semantic.scopes import Comprehension

_MOST_EXACT_PASSES = 6
_MOST_PASSES_IN_ALL = 32
"""This bounds the product of the passes of nested loops."""
_LONGEST_PIPELINE_LOOP = 24
"""A loop of at most this many statements takes each layer of a list in its turn."""


def _plan(state: State, seq: TupleValue, is_short: bool = False) -> tuple[Sequence[Value], Options]:
    """Gives the items that surely come, and those that stand for an unknown number more."""
    room = _MOST_PASSES_IN_ALL // state.passes
    if is_short and room and not seq.aligned and len(seq.tail) != 1 and pipelines.is_pipeline(seq):
        return seq.head, seq.tail
    if len(seq.head) > min(room, _MOST_EXACT_PASSES):
        seq = sequences.loosened(seq)
    count = 2 if room >= 2 and (state.frame.in_focus or state.passes == 1) else 1
    if room < 2 and len(seq.tail) > 1 and not seq.aligned:
        return seq.head, [
            (sequences.item(state, TupleValue(tail=seq.tail), state.number()), ALWAYS)
        ]
    later = sequences.later_passes(state, seq, count, in_order=False) if seq.tail else ()
    return seq.head, later[-1:] if state.is_early_pass and len(seq.tail) == 1 else later


def _one_by_one(state: State, value: Value, node: ast.expr) -> tuple[TupleValue, set[Lazy]]:
    """Gives the items, and their iterators, which go on running between the passes."""
    before = state.iterators
    seq = sequences.items(state, value, state.site(node))
    iterators, state.iterators = set(before).difference(state.iterators), before
    return seq, iterators


def for_loop(state: State, node: ast.For | ast.AsyncFor) -> bool:
    seq, iterators = _one_by_one(state, expressions.evaluate(state, node.iter), node.iter)
    is_short = not any(islice(scopes.statements(node.body), _LONGEST_PIPELINE_LOOP, None))
    sure, possible = _plan(state, seq, is_short)

    def one_pass(value: Value) -> bool:
        assignments.assign(state, node.target, value)
        goes_on = statements.execute(state, node.body)
        state.conditions.close_choices(_subjects(value))
        return goes_on

    alive = _run_loop(
        state,
        node,
        [partial(one_pass, value) for value in sure],
        [(partial(one_pass, value), when) for value, when in possible],
    )
    use_up(state, iterators)
    return alive


def _subjects(item: Value, depth: int = 2) -> Iterator[Hashable]:
    """What a pass tests when it tests its item, or a part of it such as `item["type"]`."""
    for each, _ in options(item):
        parts: Iterable[Value] = each.head if type(each) is TupleValue else ()
        if type(each) is Reference:
            yield sequences.subject(each)
            parts = (each.obj.members or {}).values()
        for part in parts if depth else ():
            yield from _subjects(part, depth - 1)


def while_loop(state: State, node: ast.While) -> bool:
    def one_pass() -> bool:
        # Only the reads of the test matter: how often it holds is not worked out.
        expressions.test(state, node.test)
        return statements.execute(state, node.body)

    count = 2 if state.passes * 2 <= _MOST_PASSES_IN_ALL and not state.is_early_pass else 1
    return _run_loop(state, node, [], [(one_pass, ALWAYS)] * count)


def _run_loop(
    state: State,
    node: ast.For | ast.AsyncFor | ast.While,
    sure: list[Callable[[], bool]],
    possible: list[tuple[Callable[[], bool], PathCondition]],
) -> bool:
    frame, start, passes = state.frame, state.when, state.passes
    loop, returns = Loop(len(state.journal)), len(frame.returns)
    frame.loops.append(loop)
    state.passes *= max(1, min(len(sure) + len(possible), _MOST_EXACT_PASSES))
    alive = all(_one_pass(state, loop, body) for body in sure)
    ends: list[Exit] = []
    if alive and possible:
        runs, never_runs = state.conditions.loop()
        ends.append(Exit(state.when | never_runs, state.exit(loop.mark).changes))
        state.when |= runs
        state.open_loops += 1
        writes = len(state.log.writes)
        in_order = frame.watched and state.focus.is_cheap_pass and starts_a_total(node)
        alive = _possible_passes(state, loop, possible, in_order)
        if alive and len(state.log.writes) > writes and state.focus.notes_copies:
            _read_in_later_passes(state, node)
        state.open_loops -= 1
        if not alive and not loop.breaks:
            ends[0].when &= ~UNUSUAL
    state.passes = passes
    frame.loops.pop()
    if alive and statements.execute(state, node.orelse):
        if not ends and not loop.breaks:
            return True
        ends.append(state.exit(loop.mark))
    ends += loop.breaks
    state.undo(loop.mark)
    state.when = start
    if ends:
        state.merge(ends, start)
        if len(frame.returns) > returns:
            state.go_on_from(ends, start)
    return bool(ends)


def _possible_passes(
    state: State,
    loop: Loop,
    possible: list[tuple[Callable[[], bool], PathCondition]],
    in_order: bool,
) -> bool:
    """Only the last pass repeats its inner loops, so nested loops add up and do not multiply."""
    is_cheap_pass = state.focus.is_cheap_pass and len(possible) == 2 and not in_order
    was_early = state.is_early_pass
    # The first pass may know that its counter is 0, so the second is the one that stands for all.
    for number, (body, when) in enumerate(possible[::-1] if is_cheap_pass else possible, 1):
        writes, repeated = len(state.log.writes), state.frame.repeated_loops
        state.is_early_pass = was_early or (number < len(possible) and not is_cheap_pass)
        is_alive = _perhaps(state, when, partial(_one_pass, state, loop, body))
        state.is_early_pass = was_early
        if not is_alive:
            return False
        new = state.log.writes[writes:]
        has_written = any(write.function is state.focus.watched or write.layer for write in new)
        if is_cheap_pass and (not has_written or state.frame.repeated_loops > repeated):
            return True
    state.frame.repeated_loops += 1
    return True


def _read_in_later_passes(state: State, loop: ast.For | ast.AsyncFor | ast.While) -> None:
    """A tensor may take more than two passes to come round, as in `older, old = old, new`."""
    variables = state.frame.variables
    carried = [variables[name] for name in carried_names(loop) if name in variables]
    carried += [
        held for each in carried if type(each) is InstanceValue for held in each.slots.values()
    ]
    for ref, when in reachable(state, carried, into_objects=False):
        read(state, ref, when, None)


def _one_pass(state: State, loop: Loop, body: Callable[[], bool]) -> bool:
    start = state.when
    loop.pass_mark, loop.continues = len(state.journal), []
    mark, continues = loop.pass_mark, loop.continues
    alive = body()
    if not continues:
        return alive
    ends = [*continues, *([state.exit(mark)] if alive else [])]
    state.undo(mark)
    state.merge(ends, start)
    state.go_on_from(ends, start)
    return True


def _perhaps(state: State, when: PathCondition, action: Callable[[], bool]) -> bool:
    if not when & ~state.when:
        return action()
    sides: list[tuple[PathCondition, Callable[[], Value | None]]] = [
        (when, lambda: NONE if action() else None),
        (state.conditions.negation(when & ~state.when), lambda: NONE),
    ]
    return state.branch(sides) is not None


def map_sequence(state: State, seq: TupleValue, action: Callable[[Value], Value]) -> TupleValue:
    sure, possible = _plan(state, seq)
    head = tuple(action(value) for value in sure)
    state.open_loops += 1
    tail = [(action(value), when) for value, when in possible]
    state.open_loops -= 1
    return TupleValue(head, tail, aligned=seq.aligned or len(seq.tail) == 1)


def comprehension(state: State, node: Comprehension) -> Value:
    outer = state.frame
    first = expressions.evaluate(state, node.generators[0].iter)
    state.frame = Frame(
        outer.module, outer.function, {}, outer, in_focus=outer.in_focus, watched=outer.watched
    )
    head: list[Value] = []
    tail: list[tuple[Value, PathCondition]] = []
    start, aligned = state.when, len(node.generators) == 1

    def produce(is_sure: bool) -> Value:
        if isinstance(node, ast.DictComp):
            value: Value = TupleValue(
                (expressions.evaluate(state, node.key), expressions.evaluate(state, node.value))
            )
        else:
            value = expressions.evaluate(state, node.elt)
        if is_sure and state.when == start and not tail:
            head.append(value)
        else:
            tail.append((value, state.when & ~start))
        return NONE

    def filtered(level: int, tests: list[ast.expr], is_sure: bool) -> Value:
        if tests:
            found = expressions.test(state, tests[0])
            expressions.choose(
                state, found, lambda: filtered(level, tests[1:], is_sure), lambda: NONE
            )
        elif level + 1 < len(node.generators):
            iterate(
                level + 1, expressions.evaluate(state, node.generators[level + 1].iter), is_sure
            )
        else:
            produce(is_sure)
        return NONE

    def iterate(level: int, iterable: Value, is_sure: bool) -> None:
        nonlocal aligned
        generator, passes = node.generators[level], state.passes
        seq, iterators = _one_by_one(state, iterable, generator.iter)
        sure, possible = _plan(state, seq)
        aligned &= not generator.ifs and (seq.aligned or len(seq.tail) == 1)
        state.passes *= max(1, len(sure) + len(possible))
        for value in sure:
            assignments.assign(state, generator.target, value)
            filtered(level, generator.ifs, is_sure)
        state.open_loops += 1
        for value, when in possible:
            assignments.assign(state, generator.target, value)
            _perhaps(state, when, lambda: bool(filtered(level, generator.ifs, False)))
        state.open_loops -= 1
        state.passes = passes
        use_up(state, iterators)

    iterate(0, first, True)
    state.frame, state.when = outer, start
    seq = TupleValue(tuple(head), bounded(tail), aligned=aligned and bool(tail))
    if isinstance(node, ast.DictComp):
        dictionary = DictValue({})
        mappings.update(state, dictionary, seq, state.site(node))
        return dictionary
    if isinstance(node, ast.GeneratorExp):
        seq.kind = "generator"
        return deferred(state, seq, [first], state.site(node), node)
    return new_list(seq, isinstance(node, ast.SetComp))
