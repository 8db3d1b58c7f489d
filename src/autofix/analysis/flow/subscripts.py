"""Loading and storing `owner[index]` for every kind of owner."""

from __future__ import annotations

import ast

from autofix.analysis.flow import autodiff, calls, indexing, mappings, objects, operators, sequences
from autofix.analysis.flow.indexing import Index, Slice
from autofix.analysis.flow.joining import concatenate, narrow
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    CONTENTS,
    NONE,
    Argument,
    Arguments,
    Box,
    Either,
    External,
    Instance,
    Layer,
    Row,
    Table,
    Thing,
    Value,
    constant,
    new_list,
)
from autofix.analysis.module import Site


def load(run: Run, owner: Value, index: Index, site: Site) -> Value:
    key = index.only or Row(tuple(axis.value for axis in index.axes))
    if type(owner) is Thing:
        if owner.core.kind == "str":
            return run.fresh("str")
        if indexing.is_array_index(owner, index):
            return indexing.load(run, owner, index, site)
        return narrow(indexing.member(run, owner, ("item", index.token), site), run.when)
    if type(owner) is Either:
        present = [pair for pair in owner.options if constant(pair[0]) is not None]
        found = [(load(run, option, index, site), when) for option, when in present]
        return run.join(found) if found else run.fresh(None, site)
    if type(owner) is Table:
        return narrow(mappings.lookup(run, owner, key, site), run.when)
    if type(owner) is Instance and objects.class_member(run, owner.of, "__getitem__"):
        method = objects.attribute(run, owner, "__getitem__", site)
        return calls.call(run, method, Arguments([Argument(key)]), site)
    if type(owner) is Instance:
        calls.finish_building(run, owner)
    if (row := sequences.contents(owner)) is not None:
        if type(key) is not Slice:
            return narrow(sequences.item(run, row, key), run.when)
        part = sequences.sliced(row, key)
        if type(owner) is Layer:
            return Layer(owner.name, owner.site, owner.arguments, {CONTENTS: part})
        return part if type(owner) is Row else new_list(part)
    if type(owner) is Instance:
        return objects.attribute(run, owner, str(constant(key)), site)
    if type(owner) is External:
        return run.memo.setdefault((owner.name, index.token), run.fresh(None, site))
    return run.fresh("str" if isinstance(constant(owner), str) else None, site)


def store(run: Run, owner: Value, index: Index, value: Argument, site: Site) -> Value:
    key = index.only or Row(tuple(axis.value for axis in index.axes))
    if type(owner) is Table:
        mappings.store(run, owner, key, value.value)
    elif type(owner) is Box and type(key) is Slice:
        more = sequences.items(run, value.value, site)
        row = concatenate(sequences.contents(owner) or Row(), more)
        run.store(owner.slots, CONTENTS, more if key.is_whole else sequences.loosened(row))
    elif type(owner) is Box or type(owner) is Layer:
        sequences.replace_item(run, owner, key, value.value)
    elif type(owner) is Instance:
        objects.set_attribute(run, owner, str(constant(key)), value.value, site)
        run.escaped.append(value.value)
    elif type(owner) is Thing and indexing.is_array_index(owner, index):
        write(run, owner, index, value, site, "copy")
        made = owner.core.site if owner.core.kind == "array" else None
        if made and "object" in made.module.source.segment(made.node):
            run.escaped.append(value.value)  # An array of objects keeps the tensor itself.
    elif type(owner) is Thing and owner.core.kind is None:
        if not isinstance(constant(key), str):
            # It may be a tensor after all, which only a caller can show.
            _, writes = autodiff.write(run, owner, site, "store", "unknown", index=index.node)
            for event in writes:
                event.may_be_tensor = operators.kinds(key) <= {"number"} and operators.kinds(
                    value.value
                ) <= {"number", "tensor", None}
        if owner.core.slots is None:
            owner.core.slots = {}
        run.store(owner.core.slots, ("item", index.token), value.value)
    elif type(owner) is not Thing:
        run.escaped.append(value.value)
    return NONE


def write(run: Run, owner: Thing, index: Index, value: Argument, site: Site, name: str) -> None:
    selects = indexing.selects(index)
    target = owner if selects else indexing.basic_view(run, owner, index, site)
    if not selects:
        # The subscript itself makes no view that could be refused later.
        target.core.restriction = owner.core.restriction
    node = index.node if isinstance(index.node, ast.expr) else None
    operation = "index_put" if selects else name
    _, writes = autodiff.write(run, target, site, "store", operation, [value], index=node)
    if writes and selects:
        indexing.save_selectors(run, index, owner.core.base, site)
