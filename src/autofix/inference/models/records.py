"""Named tuples."""

from __future__ import annotations

from autofix.inference import sequences, unknown_calls
from autofix.inference.state import State
from autofix.inference.values import (
    NONE,
    Argument,
    Arguments,
    Bound,
    Const,
    External,
    TupleValue,
    Value,
    constant,
)
from autofix.semantic.module import Site

CONSTRUCTOR = "collections.namedtuple()"


def define(state: State, arguments: Arguments, site: Site) -> Value:
    """The class is the constructor with the field names as its first argument."""
    given = arguments.value(1, "field_names") or NONE
    if isinstance(text := constant(given), str):
        given = TupleValue(tuple(map(Const, text.replace(",", " ").split())))
    return Bound(External(CONSTRUCTOR), None, Arguments([Argument(given)]))


def construct(state: State, arguments: Arguments, site: Site) -> Value:
    names = sequences.items(state, arguments.positional[0].value, site)
    fields, given = tuple(str(constant(name)) for name in names.head), arguments.without_first()
    values = [given.value(position, field) for position, field in enumerate(fields)]
    if names.tail or not all(values):
        record = unknown_calls.result_of(state, given.values(), site)
        record.obj.held = given.values()
        return record
    return TupleValue(tuple(filter(None, values)), fields=fields)
