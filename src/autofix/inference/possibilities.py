"""What the source shows about the value of one expression, in the terms that rules use."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Literal

from autofix.inference.tables import dtypes
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, known
from autofix.semantic.module import Site

ValueKind = Literal[
    "tensor",
    "array",  # A NumPy scalar is an array of rank 0.
    "number",
    "str",  # Bytes count too.
    "none",
    "dtype",
    "list",
    "tuple",
    "dict",
    "set",
    "range",
    "view",  # The keys, values or items of a dict.
    "generator",
    "iterator",  # What `map`, `zip` and the like give.
    "slice",
    "file",
    "instance",
    "other",
]


@dataclass(frozen=True)
class Possibility:
    """One value that an expression can have. None always means that the source does not show."""

    kind: ValueKind | None
    dtype: str | None = None
    """As `uint8` or `float32`. Python numbers have `bool`, `int64`, `float32` or `complex64`."""
    categories: dtypes.Categories = dtypes.ANY
    is_certain: bool = True
    """The kind is proven. Otherwise a default value or a method's name only suggests it."""
    rank: int | None = None
    """The number of dimensions, which is 0 for a number."""
    sizes: tuple[Hashable, ...] = ()
    """For an array, a key for each size that its maker shows. Equal keys mean equal sizes."""
    items: frozenset[ValueKind | None] = frozenset()
    """For a list, the kinds that it holds when its function ends."""
    is_natural: bool = False
    """It is a Python int that is not negative."""
    is_position: bool = False
    """It is computed in integers from what `argmax`, `topk` or the like gave."""
    is_layer_output: bool = False
    reordered_at: Site | None = None
    """For an elementwise result, the transposition whose strides it keeps."""
    made_by: str | None = None
    """The library call, as `torch.full`, or `PIL.Image.open().convert` for a method."""
    made_at: Site | None = None
    """Where it was computed. For the project's own object, its class."""
    constant: object = ...

    @property
    def is_floating(self) -> bool:
        return not self.categories & dtypes.INTEGERS and self.categories != dtypes.COMPLEXES

    def is_a(self, *kinds: ValueKind) -> Answer:
        return known(self.kind in kinds) if self.kind and self.is_certain else UNKNOWN

    def has_dtype(self, *names: str) -> Answer:
        if self.dtype is not None:
            return known(self.dtype in names)
        if self.is_a("tensor", "array", "number", "dtype").is_no:
            return NO
        left = {name for name, each in dtypes.CATEGORY.items() if name and each & self.categories}
        if left.isdisjoint(names):
            return NO
        return YES if left.issubset(names) else UNKNOWN

    def has_rank(self, *ranks: int) -> Answer:
        if self.rank is not None:
            return known(self.rank in ranks)
        return self.is_a("tensor", "array", "number") & UNKNOWN


@dataclass(frozen=True)
class Inferred:
    """Every value that an expression has on some path, under some caller.

    An answer is yes if it holds for every possibility, and no if it is refuted for every one.
    Otherwise it is unknown, as it is for code that the interpreter did not reach.
    """

    possibilities: frozenset[Possibility]

    @property
    def kinds(self) -> set[ValueKind | None]:
        return {each.kind for each in self.possibilities}

    @property
    def dtypes(self) -> set[str | None]:
        return {each.dtype for each in self.possibilities if each.kind != "none"}

    @property
    def present(self) -> Inferred:
        """The value where it is not None, as an operand must be."""
        return Inferred(frozenset(each for each in self.possibilities if each.kind != "none"))

    def tensors(self, *names: str) -> list[Possibility]:
        """The possibilities that are tensors of one of these dtypes, in source order."""
        found = (p for p in self.possibilities if p.kind == "tensor" and p.dtype in names)
        return sorted(found, key=lambda p: (str(p.made_at and p.made_at.order), p.dtype))

    @property
    def integer_tensors(self) -> list[Possibility]:
        return self.tensors(*(name for name in dtypes.INTEGRAL if name != "bool"))

    def all(self, test: Callable[[Possibility], Answer]) -> Answer:
        truths = {test(each).truth for each in self.possibilities}
        return YES if truths == {True} else NO if truths == {False} else UNKNOWN

    def is_a(self, *kinds: ValueKind) -> Answer:
        return self.all(lambda each: each.is_a(*kinds))

    def has_dtype(self, *names: str) -> Answer:
        return self.all(lambda each: each.has_dtype(*names))

    def has_rank(self, *ranks: int) -> Answer:
        return self.all(lambda each: each.has_rank(*ranks))

    @property
    def is_floating(self) -> Answer:
        """Whether it is real and not integral."""
        return self.has_dtype(*dtypes.FLOATING)

    @property
    def is_integral(self) -> Answer:
        """Whether it holds integers or Booleans."""
        return self.has_dtype(*dtypes.INTEGRAL)

    @property
    def is_complex(self) -> Answer:
        return self.has_dtype(*dtypes.COMPLEX)

    @property
    def rank(self) -> int | None:
        """The number of dimensions, if every possibility has the same."""
        ranks = {each.rank for each in self.possibilities}
        return ranks.pop() if len(ranks) == 1 else None
