"""Named tuples."""

from __future__ import annotations

from autofix.analysis.flow import sequences, unknown_calls
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    NONE,
    Argument,
    Arguments,
    Bound,
    Const,
    External,
    Row,
    Value,
    constant,
)
from autofix.analysis.module import Site

CONSTRUCTOR = "collections.namedtuple()"


def define(run: Run, arguments: Arguments, site: Site) -> Value:
    """The class is the constructor with the field names as its first argument."""
    given = arguments.value(1, "field_names") or NONE
    if isinstance(text := constant(given), str):
        given = Row(tuple(map(Const, text.replace(",", " ").split())))
    return Bound(External(CONSTRUCTOR), None, Arguments([Argument(given)]))


def construct(run: Run, arguments: Arguments, site: Site) -> Value:
    names = sequences.items(run, arguments.positional[0].value, site)
    fields, given = tuple(str(constant(name)) for name in names.head), arguments.without_first()
    values = [given.value(position, field) for position, field in enumerate(fields)]
    if names.tail or not all(values):
        record = unknown_calls.result_of(run, given.values(), site)
        record.core.held = given.values()
        return record
    return Row(tuple(filter(None, values)), fields=fields)
