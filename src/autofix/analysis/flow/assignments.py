"""Binding targets, and the writes that look like assignments."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from autofix.analysis.flow import (
    expressions,
    indexing,
    objects,
    operators,
    sequences,
    subscripts,
    tensor_calls,
)
from autofix.analysis.flow.events import Cut
from autofix.analysis.flow.indexing import Index, Slice
from autofix.analysis.flow.joining import narrow
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    CONTENTS,
    NONE,
    Argument,
    Arguments,
    Box,
    Const,
    Instance,
    Layer,
    Row,
    Slots,
    Thing,
    Value,
    constant,
    new_list,
    options,
    things,
)
from autofix.analysis.module import Site

Place = tuple[Slots, Hashable]


def assign(run: Run, target: ast.expr, value: Value, source: Site | None = None) -> None:
    if type(target) is ast.Name:
        run.store(objects.home_of(run, target.id), target.id, value)
    elif isinstance(target, ast.Tuple | ast.List):
        _unpack(run, target.elts, value, source or run.site(target))
    elif isinstance(target, ast.Attribute):
        owner = expressions.evaluate(run, target.value)
        objects.set_attribute(run, owner, target.attr, value, run.site(target))
    elif isinstance(target, ast.Subscript):
        isolate(run, target.value)
        owner = expressions.evaluate(run, target.value)
        index = expressions.index(run, target.slice)
        site = run.site(run.frame.statement or target)
        run.each(
            owner, lambda one: subscripts.store(run, one, index, Argument(value, source), site)
        )


def _unpack(run: Run, targets: list[ast.expr], value: Value, site: Site) -> None:
    stars = [index for index, target in enumerate(targets) if isinstance(target, ast.Starred)]
    if stars:
        row, star, after = sequences.items(run, value, site), stars[0], len(targets) - stars[0] - 1
        middle = sequences.sliced(row, Slice(Const(star), Const(-after) if after else None, None))
        parts = [sequences.item(run, row, Const(i)) for i in (*range(star), *range(-after, 0))]
        parts.insert(star, new_list(middle))
    else:
        parts = list(sequences.unpack(run, value, len(targets), site))
    for target, part in zip(targets, parts, strict=True):
        assign(run, target.value if isinstance(target, ast.Starred) else target, part)


def place_of(run: Run, node: ast.expr) -> Place | None:
    """The variable or attribute that `node = ...` would rebind, if `node` reads that very one."""
    if isinstance(node, ast.Name):
        slots = objects.home_of(run, node.id)
        return (slots, node.id) if node.id in slots else None
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        owner = objects.variable(run, node.value.id)
        if type(owner) is Instance and node.attr in owner.slots:
            return owner.slots, node.attr
    return None


def cut_before(run: Run, node: ast.expr) -> tuple[Place, Cut, Value] | None:
    """What `node` would hold if `node = node.clone()` stood before this statement."""
    place = place_of(run, node) if run.frame.statement and not run.focus.is_scouting else None
    if place is None or not things(value := narrow(place[0][place[1]], run.when)):
        return None
    cut = run.cut("before", run.site(node))
    cut.statement_time = run.frame.statement_time
    return place, cut, run.through(cut, value)


def isolate(run: Run, node: ast.expr) -> None:
    """Notes that the variable behind a written expression could be cloned first."""
    while place_of(run, node) is None or (
        isinstance(node, ast.Name) and type(objects.variable(run, node.id)) is Instance
    ):
        if isinstance(node, ast.Call):
            node = node.func
        if not isinstance(node, ast.Attribute | ast.Subscript):
            return
        node = node.value
    if found := cut_before(run, node):
        (slots, key), _, value = found
        run.store(slots, key, value)


def augment(run: Run, statement: ast.AugAssign) -> None:
    target, site = statement.target, run.site(statement)
    if isinstance(target, ast.Subscript):
        isolate(run, target.value)
        owner = expressions.evaluate(run, target.value)
        index = expressions.index(run, target.slice)
        value = expressions.argument(run, statement.value)
        cut = run.cut("augmented", site)
        run.each(owner, lambda one: _augment_item(run, statement, one, index, value, cut))
        return
    current = expressions.argument(run, target)
    value = expressions.argument(run, statement.value)
    cut = run.cut("augmented", site)
    assign(run, target, _updated(run, statement, current, value, cut))


def _updated(
    run: Run, statement: ast.AugAssign, current: Argument, value: Argument, cut: Cut | None
) -> Value:
    site, given = run.site(statement), operators.kinds(value.value)
    is_number_like = not given or not given <= {"str", "sequence"}

    def update(old: Value) -> Value:
        if type(old) is Box or type(old) is Layer:
            if isinstance(statement.op, ast.Add):
                sequences.extend(run, old, sequences.items(run, value.value, site))
            else:
                row = sequences.loosened(sequences.contents(old) or Row())
                run.store(old.slots, CONTENTS, Row(tail=row.tail, repeats=True))
            return old
        if things(old) and is_number_like and not isinstance(statement.op, ast.MatMult):
            arguments = Arguments([Argument(old, current.site), value])
            name = operators.NAMES[type(statement.op)]
            return tensor_calls.in_place(run, name, arguments, site, "augmented", cut)[0]
        if type(old) is Instance:
            run.escaped.append(value.value)
        if cut and not run.focus.is_scouting and not things(old):
            run.through(cut, old)
        return operators.binary(run, statement.op, Argument(old, current.site), value, site)

    if all(things(option) for option, _ in options(current.value)):
        return update(current.value)
    return run.each(current.value, update)


def _augment_item(
    run: Run, statement: ast.AugAssign, owner: Value, index: Index, value: Argument, cut: Cut
) -> Value:
    site, at = run.site(statement), run.site(statement.target)
    current = Argument(subscripts.load(run, owner, index, at))
    if type(owner) is Thing and indexing.is_array_index(owner, index):
        if indexing.selects(index):
            new = operators.binary(run, statement.op, current, value, site)
            subscripts.write(run, owner, index, Argument(new), site, "index_put")
        else:
            # `x[i] = x[i] + y` would still write in place, so there is no cut here.
            first = len(run.trace.writes)
            _updated(run, statement, current, value, None)
            for event in run.trace.writes[first:]:
                event.index = index.node
        return NONE
    row, key = sequences.contents(owner), index.only
    is_sure = type(owner) is not Thing or isinstance(constant(key), str)
    new = _updated(
        run, statement, current, value, cut if is_sure and not (row and row.repeats) else None
    )
    if type(owner) is Box and row and key and (row.tail or type(constant(key)) is not int):
        # Whichever position it was, the list now holds the result there.
        head = tuple(_after_update(run, cut, item, current.value) for item in row.head)
        tail = [(_after_update(run, cut, item, current.value), when) for item, when in row.tail]
        run.store(owner.slots, CONTENTS, Row(head, tail, repeats=row.repeats, aligned=row.aligned))
    else:
        subscripts.store(run, owner, index, Argument(new), site)
    return NONE


def _after_update(run: Run, cut: Cut, item: Value, updated: Value) -> Value:
    cores = {thing.core for thing, _ in things(updated)}
    return run.through(cut, item) if any(t.core in cores for t, _ in things(item)) else item


def rebind_after_methods(run: Run, call: ast.Call, result: Value) -> None:
    """`x.add_(y)` alone on a line could become `x = x.add(y)`."""
    node: ast.expr = call
    while (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr.endswith("_")
    ):
        node = node.func.value
    if node is not call and things(result) and (place := place_of(run, node)):
        old = {thing.core for thing, _ in things(place[0][place[1]])}
        if all(thing.core in old for thing, _ in things(result)) and len(options(result)) == len(
            things(result)
        ):
            run.store(*place, result)
            for thing, _ in things(result):
                for earlier in thing.lineage():
                    if earlier.cut and earlier.cut.statement is run.frame.statement:
                        earlier.cut.rebinds = node
