"""Works out the number of dimensions of a result. None stands for one that is not shown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from autofix.inference.tables.operations import Rank
from autofix.inference.values import (
    CONTENTS,
    Arguments,
    Const,
    ListValue,
    Reference,
    TupleValue,
    UnionValue,
    Value,
    constant,
)

_DEEPEST = 6


def of(value: Value | None, depth: int = 0) -> int | None:
    """A number has no dimensions, and a list has one more than its items."""
    if type(value) is Reference:
        return 0 if value.obj.kind == "number" and value.obj.certain else value.obj.rank
    if type(value) is UnionValue:
        return _common((v for v, _ in value.options if constant(v) is not None), depth)
    if (seq := as_sequence(value)) and depth < _DEEPEST:
        return shifted(_common([*seq.head, *(item for item, _ in seq.tail)], depth + 1), 1)
    return 0 if isinstance(constant(value), int | float | complex) else None


def _common(values: Iterable[Value], depth: int) -> int | None:
    found = {of(value, depth) for value in values}
    return found.pop() if len(found) == 1 else None


def as_sequence(value: Value | None) -> TupleValue | None:
    value = value.slots[CONTENTS] if type(value) is ListValue else value
    return value if type(value) is TupleValue else None


def shifted(rank: int | None, by: int | None) -> int | None:
    return None if rank is None or by is None or rank + by < 0 else rank + by


def listed(given: Sequence[Value]) -> Sequence[Value] | None:
    """The sizes or axes that arguments list, as in `f(2, 3)`, `f((2, 3))` and `f(2)`."""
    if len(given) != 1:
        return given
    if seq := as_sequence(given[0]):
        return None if seq.tail else seq.head
    return given if of(given[0]) == 0 else None


def count(given: Sequence[Value]) -> int | None:
    found = listed(given)
    return None if found is None else len(found)


def under(rule: Rank | None, operands: Sequence[Value], named: Mapping[str, Value]) -> int | None:
    """Applies any rule but `sizes`. `named` holds the arguments by their parameters."""
    if not isinstance(rule, str):
        return rule
    first = of(operands[0]) if operands else None
    axis = named.get("dim") or named.get("axis")
    if rule == "reduced":
        keeps = constant(named.get("keepdim") or named.get("keepdims") or Const(False))
        if keeps is not False:
            return first if keeps is True else None
        if axis is None or constant(axis) is None:
            return 0
        return shifted(first, -taken) if (taken := count([axis])) else None
    if rule in ("broadcast", "product"):
        found = [of(value) for value in operands if constant(value) is not None]
        known = [rank for rank in found if rank is not None]
        if not known or len(known) < len(found):
            return None
        return max(known) if rule == "broadcast" or min(known) > 1 else shifted(max(known), -1)
    if rule == "like":
        return of(operands[-1]) if len(operands) == 2 else None
    if rule == "joined" and axis and constant(axis) is None:
        return 1
    added = count([axis]) if axis else 1
    return shifted(first, {"same": 0, "added": added, "removed": -1, "joined": -1}.get(rule))


def of_factory(name: str, arguments: Arguments) -> int | None:
    """The rank of what a function such as `torch.zeros` or `torch.FloatTensor` makes."""
    given = [each.value for each in arguments.positional]
    if name in ("arange", "linspace", "logspace", "randperm", "eye") or name.endswith("_window"):
        return 2 if name == "eye" else 1
    if size := arguments.value(None, "size"):
        return count([size])
    if arguments.more or not given or name == "normal":
        return None
    if name == "tensor" or name.endswith("_like"):
        return of(given[0])
    if name == "new" or name.endswith("Tensor"):
        # A tuple may be a `torch.Size`, and a single number is a size.
        rank = of(given[0]) if len(given) == 1 else len(given)
        return None if rank is None or type(given[0]) is TupleValue else rank or 1
    return count(given[:1] if name == "full" else given[-1:] if name == "randint" else given)
