"""Records that a value is read, with everything in it."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable
from dataclasses import replace

from autofix.inference.conditions import ALWAYS, PathCondition, consistent
from autofix.inference.events import Read, Write
from autofix.inference.state import State
from autofix.inference.values import (
    Bound,
    Const,
    DictValue,
    Function,
    InstanceValue,
    Lazy,
    ListValue,
    Reference,
    TupleValue,
    UnionValue,
    Value,
)
from autofix.semantic.module import Site

_MOST_HIDDEN = 64


def reachable(
    state: State, values: Iterable[Value], into_objects: bool
) -> list[tuple[Reference, PathCondition]]:
    """Finds the possible tensors among `values` and in the containers that they hold."""
    found, seen, visited = [], set[Value](), set[tuple[Value, PathCondition]]()
    pending = [(value, ALWAYS) for value in values]
    while pending:
        value, when = pair = pending.pop()
        if type(value) is Const or pair in visited:
            continue
        visited.add(pair)
        if type(value) is Reference:
            obj = value.obj
            if obj.kind in (None, "tensor", "array"):
                found.append((value, when))
            has_parts = obj.kind != "tensor" and (obj.held or obj.slots or obj.members)
            if has_parts and value not in seen:
                seen.add(value)
                pending += [(kept, when) for kept in obj.held]
                for slots in filter(None, (obj.slots, obj.members if into_objects else None)):
                    pending += [(inner, when) for inner in slots.values()]
        elif type(value) is UnionValue:
            here = state.when | when
            pending += [(v, when | w) for v, w in value.options if consistent(here | w)]
        elif type(value) is TupleValue:
            pending += [(item, when) for item in value.head]
            pending += [(item, when | inner) for item, inner in value.tail]
            if value.lazy and into_objects:
                found += [(ref, when | inner) for ref, inner in _overtaken(state, value.lazy)]
        elif value not in seen:
            seen.add(value)
            pending += [(inner, when) for inner in _contents(value, into_objects)]
    state.work += len(found) // 4
    return found


def _contents(value: Value, into_objects: bool) -> Iterable[Value]:
    if type(value) is ListValue:
        return value.slots.values()
    if type(value) is DictValue:
        return [*value.slots.values(), *([value.copy_of] if value.copy_of else [])]
    if type(value) is InstanceValue and (into_objects or not value.of.is_module):
        pending = value.pending.values() if value.pending else []
        return [*value.slots.values(), *value.unknown.values(), *pending]
    if type(value) is Function and into_objects and value.closure and value.closure.function:
        return [*value.closure.variables.values(), *(value.defaults or {}).values()]
    if type(value) is Bound:
        return [value.target, *(value.arguments.values() if value.arguments else [])]
    return ()


def _overtaken(state: State, lazy: Lazy) -> list[tuple[Reference, PathCondition]]:
    """Finds the iterator's sources that were written since it was made."""
    if not state.log.writes or state.log.writes[-1].time < lazy.since:
        return []
    found = reachable(state, lazy.sources, into_objects=False)
    return [
        (ref, when)
        for ref, when in found
        if any(write.time > lazy.since for write in ref.obj.meta.storage.writes[-1:])
    ]


def named_in(state: State, code: ast.AST) -> list[Value]:
    """Gives the present values of the variables that `code` reads. A `yield` is no read."""
    nodes = list(ast.walk(code))
    yielded = {node.value for node in nodes if type(node) is ast.Yield}
    names = dict.fromkeys(
        node.id
        for node in nodes
        if type(node) is ast.Name and type(node.ctx) is ast.Load and node not in yielded
    )
    scopes, frame = [state.frame.variables], state.frame
    while frame.outer:
        frame = frame.outer
        scopes.append(frame.variables)
    scopes.append(state.globals.get(frame.module, {}))
    found = (next((scope[name] for scope in scopes if name in scope), None) for name in names)
    return [value for value in found if value]


def held_by(state: State, callback: Value) -> list[Value]:
    """Gives what a callback may read. Of the running function, it reads only what it names."""
    if type(callback) is not Function or callback.closure is not state.frame:
        return [callback]
    return named_in(state, callback.node)


def deferred(
    state: State, seq: TupleValue, given: Iterable[Value], site: Site, code: ast.AST | None = None
) -> TupleValue:
    """Makes `seq` an iterator, which reads `given` and the variables of `code` when it is used."""
    if not state.focus.notes_copies:
        return replace(seq, lazy=Lazy((), state.time, site))
    sources = [*given, *(named_in(state, code) if code else ())]
    sources += [v for s in sources if type(s) is TupleValue and s.lazy for v in s.lazy.sources]
    lazy = Lazy(list(dict.fromkeys(sources)), state.tick(), site)
    state.iterators += (lazy,)
    return replace(seq, lazy=lazy)


def use_up(state: State, done: Collection[Lazy | None]) -> None:
    state.iterators = tuple(lazy for lazy in state.iterators if lazy not in done)


def resume_iterators(state: State, writes: Iterable[Write]) -> None:
    """Records the reads of unfinished iterators, whose code may run again after these writes."""
    written = {write.ref.obj.meta.storage for write in writes}
    for lazy in state.iterators:
        for ref, when in reachable(state, lazy.sources, into_objects=True):
            if ref.obj.meta.storage in written:
                read(state, ref, when, lazy.site)


def consumed(state: State, seq: TupleValue, site: Site) -> TupleValue:
    if seq.lazy is None:
        return seq
    for ref, when in _overtaken(state, seq.lazy):
        read(state, ref, when, site)
    return replace(seq, lazy=None)


def read(
    state: State, ref: Reference, when: PathCondition, site: Site | None, tracked: bool = False
) -> None:
    hidden, when = ref.obj.meta.storage.hidden, state.when | when
    state.work += len(hidden) // 8
    for each in (ref, *hidden):
        storage = each.obj.meta.storage
        is_wanted = state.focus.notes_copies or each.obj.restriction is not None
        if is_wanted and (storage.writes or state.focus.copied):
            is_used = tracked and (each is ref or ref.obj.meta.storage.is_lost)
            storage.reads.append(Read(each, state.tick(), when, site, is_used))


def may_hand_back(state: State, result: Reference, given: Iterable[Value]) -> Reference:
    """Notes that `result` may be one of the given values, so a read of it also reads them."""
    storage = result.obj.meta.storage
    found = [ref for ref, _ in reachable(state, given, into_objects=False)]
    inner = [each for ref in found for each in ref.obj.meta.storage.hidden]
    storage.hidden = list(dict.fromkeys([*found, *storage.hidden, *inner]))[:_MOST_HIDDEN]
    return result


def read_all(state: State, values: Iterable[Value], site: Site | None) -> None:
    if (state.log.writes or state.focus.copied) and state.focus.notes_copies:
        for ref, when in reachable(state, values, into_objects=True):
            read(state, ref, when, site)
