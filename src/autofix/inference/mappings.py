"""Dicts, and unknown things that are used like one."""

from __future__ import annotations

import ast

from autofix.inference import layer_tables, sequences
from autofix.inference.conditions import ALWAYS, DOUBTFUL, PathCondition
from autofix.inference.joining import concatenate
from autofix.inference.models import indexing
from autofix.inference.reading import read_all
from autofix.inference.state import State
from autofix.inference.values import (
    CONTENTS,
    NONE,
    Arguments,
    Const,
    DictValue,
    Options,
    Reference,
    TupleValue,
    UnionValue,
    Value,
    options,
)
from autofix.semantic.module import Site

METHODS = frozenset({"get", "pop", "items", "values", "keys", "copy", "setdefault", "update"})
_VIEWS = {"keys": (0,), "values": (1,), "items": (0, 1)}


def lookup(
    state: State, dictionary: DictValue, key: Value, site: Site, default: Value | None = None
) -> Value:
    if type(key) is UnionValue:
        return state.join(
            [(lookup(state, dictionary, k, site, default), when) for k, when in key.options]
        )
    if type(key) is Const and key.value in dictionary.slots:
        return dictionary.slots[key.value]
    written = site.node.slice if isinstance(site.node, ast.Subscript) else None
    if not default and (layer := layer_tables.lookup(state, dictionary, key, written)):
        return layer
    if (
        remembered := state.memo.get(
            (dictionary, indexing.identity(key), dictionary.slots.get(CONTENTS))
        )
    ) is not None:
        return remembered
    others = sequences.contents(dictionary.slots.get(CONTENTS)) or TupleValue()
    named = (
        () if type(key) is Const else tuple(dictionary.slots[k] for k in sequences.keys(dictionary))
    )
    candidates = []
    if named or others.head or others.tail:
        # Which entry an unknown key takes is a setting.
        seq = sequences.loosened(concatenate(TupleValue(named), others))
        found = sequences.item(state, seq, key)
        candidates.append(UnionValue([(value, when | DOUBTFUL) for value, when in options(found)]))
    unknown = (
        [indexing.member(state, dictionary.copy_of, ("item", (indexing.identity(key),)), site)]
        if dictionary.copy_of
        else []
    )
    found_all = [*candidates, *unknown, *([default] if default else [])]
    return state.one_of(found_all) if found_all else state.fresh(None, site)


def store(
    state: State,
    dictionary: DictValue,
    key: Value,
    value: Value,
    written: ast.AST | None = None,
    when: PathCondition = ALWAYS,
) -> None:
    """`written` is the key's expression, and `when` the condition under which the entry exists."""
    layer_tables.note_entry(state, dictionary, key, value, written, when)
    if type(key) is Const:
        state.store(dictionary.slots, key.value, value)
        return
    _store_unnamed(state, dictionary, value)
    # Until the next such store, the same key gives this value back.
    state.memo[dictionary, indexing.identity(key), dictionary.slots[CONTENTS]] = value


def _store_unnamed(state: State, dictionary: DictValue, value: Value) -> None:
    others = sequences.contents(dictionary.slots.get(CONTENTS)) or TupleValue()
    state.store(
        dictionary.slots, CONTENTS, sequences.loosened(concatenate(others, TupleValue((value,))))
    )


def update(state: State, dictionary: DictValue, source: Value, site: Site) -> None:
    """Takes a mapping, or pairs."""
    if type(source) is DictValue:
        layer_tables.copy_order(state, dictionary, source)
        for key in sequences.keys(source):
            state.store(dictionary.slots, key, source.slots[key])
        for value, _ in _unnamed(source):
            _store_unnamed(state, dictionary, value)
        dictionary.copy_of = dictionary.copy_of or source.copy_of
    elif type(source) is Reference and dictionary.copy_of is None:
        dictionary.copy_of = source
    elif type(source) is UnionValue:
        state.each(source, lambda option: _updated(state, dictionary, option, site))
    elif (pairs := sequences.contents(source)) is not None:
        for pair, when in (*((each, ALWAYS) for each in pairs.head), *pairs.tail):
            key, value = sequences.unpack(state, pair, 2, site)
            store(state, dictionary, key, value, when=when)
    elif type(source) is not Const:
        store(state, dictionary, state.fresh("other"), source)


def _updated(state: State, dictionary: DictValue, source: Value, site: Site) -> Value:
    update(state, dictionary, source, site)
    return NONE


def _unnamed(dictionary: DictValue) -> Options:
    others = sequences.contents(dictionary.slots.get(CONTENTS)) or TupleValue()
    return [*((value, ALWAYS) for value in others.head), *others.tail]


def copy(state: State, source: Value, site: Site) -> DictValue:
    dictionary = DictValue({})
    update(state, dictionary, source, site)
    return dictionary


def entries(state: State, dictionary: DictValue, site: Site) -> TupleValue:
    """Key and value pairs."""
    head = tuple(
        TupleValue((Const(key), dictionary.slots[key])) for key in sequences.keys(dictionary)
    )
    unnamed = list(_unnamed(dictionary))
    if dictionary.copy_of:
        unnamed.append((indexing.member(state, dictionary.copy_of, ("item", "any"), site), ALWAYS))
    return TupleValue(
        head,
        [(TupleValue((state.fresh("other"), value)), when) for value, when in unnamed],
        kind="view",
    )


def method(
    state: State, dictionary: DictValue, name: str, arguments: Arguments, site: Site
) -> Value:
    first, second = arguments.value(0), arguments.value(1)
    if name in ("get", "pop", "setdefault") and first:
        default = second or (NONE if name == "get" else None)
        found = lookup(state, dictionary, first, site, None if dictionary.copy_of else default)
        if name == "pop" and type(first) is Const:
            state.store(dictionary.slots, first.value, None)
        elif name == "setdefault":
            store(state, dictionary, first, found)
        return found
    if name in _VIEWS:
        if ordered := layer_tables.in_order(dictionary, *_VIEWS[name]):
            return ordered
        pairs = entries(state, dictionary, site)
        if name == "items":
            return pairs
        side = Const(int(name == "values"))
        return TupleValue(
            tuple(_side(state, pair, side) for pair in pairs.head),
            [(_side(state, pair, side), when) for pair, when in pairs.tail],
            kind="view",
        )
    if name == "copy":
        return copy(state, dictionary, site)
    if name == "update":
        for source in (first, arguments.more_keywords and arguments.more_keywords.value):
            update(state, dictionary, source or NONE, site)
        for key, argument in arguments.keywords.items():
            store(state, dictionary, Const(key), argument.value)
        return NONE
    read_all(state, [dictionary], site)
    return state.fresh(None, site)


def _side(state: State, pair: Value, side: Const) -> Value:
    assert type(pair) is TupleValue
    return sequences.item(state, pair, side)
