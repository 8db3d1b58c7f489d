"""Dicts, and unknown things that are used like one."""

from __future__ import annotations

from autofix.analysis.flow import indexing, sequences
from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL
from autofix.analysis.flow.joining import concatenate
from autofix.analysis.flow.reading import read_all
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    CONTENTS,
    NONE,
    Arguments,
    Const,
    Either,
    Options,
    Row,
    Table,
    Thing,
    Value,
    options,
)
from autofix.analysis.module import Site

METHODS = frozenset({"get", "pop", "items", "values", "keys", "copy", "setdefault", "update"})


def lookup(run: Run, table: Table, key: Value, site: Site, default: Value | None = None) -> Value:
    if type(key) is Either:
        return run.join([(lookup(run, table, k, site, default), when) for k, when in key.options])
    if type(key) is Const and key.value in table.slots:
        return table.slots[key.value]
    if (
        remembered := run.memo.get((table, indexing.identity(key), table.slots.get(CONTENTS)))
    ) is not None:
        return remembered
    others = sequences.contents(table.slots.get(CONTENTS)) or Row()
    named = () if type(key) is Const else tuple(table.slots[k] for k in sequences.keys(table))
    candidates = []
    if named or others.head or others.tail:
        # Which entry an unknown key takes is a setting.
        row = sequences.loosened(concatenate(Row(named), others))
        found = sequences.item(run, row, key)
        candidates.append(Either([(value, when | DOUBTFUL) for value, when in options(found)]))
    unknown = (
        [indexing.member(run, table.copy_of, ("item", (indexing.identity(key),)), site)]
        if table.copy_of
        else []
    )
    found_all = [*candidates, *unknown, *([default] if default else [])]
    return run.one_of(found_all) if found_all else run.fresh(None, site)


def store(run: Run, table: Table, key: Value, value: Value) -> None:
    if type(key) is Const:
        run.store(table.slots, key.value, value)
        return
    others = sequences.contents(table.slots.get(CONTENTS)) or Row()
    run.store(table.slots, CONTENTS, sequences.loosened(concatenate(others, Row((value,)))))
    # Until the next such store, the same key gives this value back.
    run.memo[table, indexing.identity(key), table.slots[CONTENTS]] = value


def update(run: Run, table: Table, source: Value, site: Site) -> None:
    """Takes a mapping, or pairs."""
    if type(source) is Table:
        for key in sequences.keys(source):
            run.store(table.slots, key, source.slots[key])
        for value, _ in _unnamed(source):
            store(run, table, run.fresh("other"), value)
        table.copy_of = table.copy_of or source.copy_of
    elif type(source) is Thing and table.copy_of is None:
        table.copy_of = source
    elif type(source) is Either:
        run.each(source, lambda option: _updated(run, table, option, site))
    elif (pairs := sequences.contents(source)) is not None:
        for pair in (*pairs.head, *(value for value, _ in pairs.tail)):
            key, value = sequences.unpack(run, pair, 2, site)
            store(run, table, key, value)
    elif type(source) is not Const:
        store(run, table, run.fresh("other"), source)


def _updated(run: Run, table: Table, source: Value, site: Site) -> Value:
    update(run, table, source, site)
    return NONE


def _unnamed(table: Table) -> Options:
    others = sequences.contents(table.slots.get(CONTENTS)) or Row()
    return [*((value, ALWAYS) for value in others.head), *others.tail]


def copy(run: Run, source: Value, site: Site) -> Table:
    table = Table({})
    update(run, table, source, site)
    return table


def entries(run: Run, table: Table, site: Site) -> Row:
    """Key and value pairs."""
    head = tuple(Row((Const(key), table.slots[key])) for key in sequences.keys(table))
    unnamed = list(_unnamed(table))
    if table.copy_of:
        unnamed.append((indexing.member(run, table.copy_of, ("item", "any"), site), ALWAYS))
    return Row(head, [(Row((run.fresh("other"), value)), when) for value, when in unnamed])


def method(run: Run, table: Table, name: str, arguments: Arguments, site: Site) -> Value:
    first, second = arguments.value(0), arguments.value(1)
    if name in ("get", "pop", "setdefault") and first:
        default = second or (NONE if name == "get" else None)
        found = lookup(run, table, first, site, None if table.copy_of else default)
        if name == "pop" and type(first) is Const:
            run.store(table.slots, first.value, None)
        elif name == "setdefault":
            store(run, table, first, found)
        return found
    if name in ("items", "values", "keys"):
        pairs = entries(run, table, site)
        if name == "items":
            return pairs
        side = Const(int(name == "values"))
        return Row(
            tuple(_side(run, pair, side) for pair in pairs.head),
            [(_side(run, pair, side), when) for pair, when in pairs.tail],
        )
    if name == "copy":
        return copy(run, table, site)
    if name == "update":
        for source in (first, arguments.more_keywords and arguments.more_keywords.value):
            update(run, table, source or NONE, site)
        for key, argument in arguments.keywords.items():
            run.store(table.slots, key, argument.value)
        return NONE
    read_all(run, [table], site)
    return run.fresh(None, site)


def _side(run: Run, pair: Value, side: Const) -> Value:
    assert type(pair) is Row
    return sequences.item(run, pair, side)
