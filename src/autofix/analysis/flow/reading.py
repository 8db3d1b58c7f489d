"""Noting that a value is read, with everything in it."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable
from dataclasses import replace

from autofix.analysis.flow.conditions import ALWAYS, When, consistent
from autofix.analysis.flow.events import Read, Write
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    Bound,
    Box,
    Either,
    Function,
    Instance,
    Lazy,
    Row,
    Table,
    Thing,
    Value,
)
from autofix.analysis.module import Site

_MOST_HIDDEN = 64


def reachable(run: Run, values: Iterable[Value], into_objects: bool) -> list[tuple[Thing, When]]:
    """What may be a tensor among `values` and in the containers they hold."""
    found, seen = [], set[Value]()
    pending = [(value, ALWAYS) for value in values]
    while pending:
        value, when = pending.pop()
        if type(value) is Thing:
            core = value.core
            if core.kind in (None, "tensor", "array"):
                found.append((value, when))
            if core.kind != "tensor" and value not in seen:
                seen.add(value)
                pending += [(kept, when) for kept in core.held]
                for slots in (core.slots, core.members if into_objects else None):
                    pending += [(inner, when) for inner in (slots or {}).values()]
        elif type(value) is Either:
            pending += [(v, when | w) for v, w in value.options if consistent(run.when | when | w)]
        elif type(value) is Row:
            pending += [(item, when) for item in value.head]
            pending += [(item, when | inner) for item, inner in value.tail]
            if value.lazy and into_objects:
                found += [(thing, when | inner) for thing, inner in _overtaken(run, value.lazy)]
        elif value not in seen:
            seen.add(value)
            pending += [(inner, when) for inner in _contents(value, into_objects)]
    run.work += len(found) // 4
    return found


def _contents(value: Value, into_objects: bool) -> Iterable[Value]:
    if type(value) is Box:
        return value.slots.values()
    if type(value) is Table:
        return [*value.slots.values(), *([value.copy_of] if value.copy_of else [])]
    if type(value) is Instance and (into_objects or not value.of.is_module):
        pending = value.pending.values() if value.pending else []
        return [*value.slots.values(), *value.unknown.values(), *pending]
    if type(value) is Function and into_objects and value.closure and value.closure.function:
        return [*value.closure.variables.values(), *(value.defaults or {}).values()]
    if type(value) is Bound:
        return [value.target, *(value.arguments.values() if value.arguments else [])]
    return ()


def _overtaken(run: Run, lazy: Lazy) -> list[tuple[Thing, When]]:
    """What was written since the iterator was made."""
    if not run.trace.writes or run.trace.writes[-1].time < lazy.since:
        return []
    found = reachable(run, lazy.sources, into_objects=False)
    return [
        (thing, when)
        for thing, when in found
        if any(write.time > lazy.since for write in thing.core.base.memory.writes[-1:])
    ]


def named_in(run: Run, code: ast.AST) -> list[Value]:
    """What the variables that `code` reads hold now. To yield one does not read it again."""
    nodes = list(ast.walk(code))
    yielded = {node.value for node in nodes if type(node) is ast.Yield}
    names = dict.fromkeys(
        node.id
        for node in nodes
        if type(node) is ast.Name and type(node.ctx) is ast.Load and node not in yielded
    )
    scopes, frame = [run.frame.variables], run.frame
    while frame.outer:
        frame = frame.outer
        scopes.append(frame.variables)
    scopes.append(run.globals.get(frame.module, {}))
    found = (next((scope[name] for scope in scopes if name in scope), None) for name in names)
    return [value for value in found if value]


def held_by(run: Run, callback: Value) -> list[Value]:
    """What it may read when it is called. Of the running function, only the variables it names."""
    if type(callback) is not Function or callback.closure is not run.frame:
        return [callback]
    return named_in(run, callback.node)


def deferred(
    run: Run, row: Row, given: Iterable[Value], site: Site, code: ast.AST | None = None
) -> Row:
    """`row` as an iterator, which reads `given` and the variables of `code` when it is used."""
    if run.focus.is_scouting:
        return row
    sources = [*given, *(named_in(run, code) if code else ())]
    sources += [v for s in sources if type(s) is Row and s.lazy for v in s.lazy.sources]
    lazy = Lazy(list(dict.fromkeys(sources)), run.tick(), site)
    run.iterators += (lazy,)
    return replace(row, lazy=lazy)


def use_up(run: Run, done: Collection[Lazy | None]) -> None:
    run.iterators = tuple(lazy for lazy in run.iterators if lazy not in done)


def resume_iterators(run: Run, writes: Iterable[Write]) -> None:
    """Their code was traced where they were made, but the rest of it runs after these writes."""
    written = {write.thing.core.base.memory for write in writes}
    for lazy in run.iterators:
        for thing, when in reachable(run, lazy.sources, into_objects=True):
            if thing.core.base.memory in written:
                read(run, thing, when, lazy.site)


def consumed(run: Run, row: Row, site: Site) -> Row:
    if row.lazy is None:
        return row
    for thing, when in _overtaken(run, row.lazy):
        read(run, thing, when, site)
    return replace(row, lazy=None)


def read(run: Run, thing: Thing, when: When, site: Site | None, tracked: bool = False) -> None:
    for each in (thing, *thing.core.base.memory.hidden):
        memory = each.core.base.memory
        if memory.writes:
            is_used = tracked and (each is thing or thing.core.base.memory.is_lost)
            memory.reads.append(Read(each, run.tick(), run.when | when, site, is_used))


def may_hand_back(run: Run, result: Thing, given: Iterable[Value]) -> Thing:
    """From now on, to read `result` is to read what was given."""
    memory = result.core.base.memory
    found = [thing for thing, _ in reachable(run, given, into_objects=False)]
    inner = [each for thing in found for each in thing.core.base.memory.hidden]
    memory.hidden = list(dict.fromkeys([*found, *memory.hidden, *inner]))[:_MOST_HIDDEN]
    return result


def read_all(run: Run, values: Iterable[Value], site: Site | None) -> None:
    # A scout looks for faults, not for who would notice an edit.
    if run.trace.writes and not run.focus.is_scouting:
        for thing, when in reachable(run, values, into_objects=True):
            read(run, thing, when, site)
