"""The abstract values that the interpreter computes with."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Literal

from autofix.inference.conditions import ALWAYS, PathCondition
from autofix.inference.tables import dtypes
from autofix.inference.tables.standard_library import CONSTANTS
from autofix.semantic.module import FunctionNode, Module, Site

if TYPE_CHECKING:
    from autofix.inference.events import CopyPoint, Read, Save, Write
    from autofix.inference.state import Frame


class NeedsGrad(IntEnum):
    """Whether a tensor needs a gradient."""

    NO = 0
    UNKNOWN = 1
    LIKELY = 2
    """It came out of a model that is not in the source, or goes into a `forward` first."""
    YES = 3


Kind = Literal["tensor", "array", "number", "str", "dtype", "other"]
SequenceKind = Literal["tuple", "range", "view", "iterator", "generator"]
Layout = Literal["dense", "strided", "permuted"]
Slots = dict[Hashable, "Value"]
Options = Sequence[tuple["Value", PathCondition]]
WeightAction = Callable[["Reference"], None]
Part = tuple[Hashable, Hashable]
"""A way to divide a tensor or a list, and which share this is."""

CONTENTS = "<contents>"


class Value:
    __slots__ = ()


@dataclass(slots=True, eq=False)
class Const(Value):
    value: object


NONE, TRUE, FALSE = Const(None), Const(True), Const(False)


@dataclass(slots=True, eq=False)
class UnionValue(Value):
    """One of several values, none of them a union."""

    options: Options


@dataclass(slots=True, eq=False)
class TupleValue(Value):
    """A tuple, an iterator, or the contents of a list."""

    head: tuple[Value, ...] = ()
    """The items whose positions are known."""
    tail: Options = ()
    """What may follow, in order. With a tail the length is not known."""
    fields: tuple[str, ...] = ()
    repeats: bool = False
    """One object may fill several positions."""
    aligned: bool = False
    """The tail holds the very next items, and its last one stands for all later ones."""
    lazy: Lazy | None = None
    kind: SequenceKind | None = "tuple"
    """What it is unless a list holds it. None if paths differ."""
    names_layers: bool = False
    """The items are the keys, entries or positions of a container of layers."""


@dataclass(frozen=True, slots=True, eq=False)
class Lazy:
    """An iterator's items are worked out at once, but it really reads these when it is used."""

    sources: Sequence[Value]
    since: int
    site: Site


@dataclass(slots=True, eq=False)
class ListValue(Value):
    """A list or a set. Its items are a TupleValue in the slot CONTENTS."""

    slots: Slots
    is_set: bool = False


@dataclass(slots=True, eq=False)
class DictValue(Value):
    """A dict. Values under keys that are not constants are a TupleValue in the slot CONTENTS."""

    slots: Slots
    copy_of: Reference | None = None
    """The unknown mapping that holds its other entries."""
    order: Slots = field(default_factory=lambda: {CONTENTS: TupleValue()})
    """The entries that hold layers, in the order in which they were stored."""


@dataclass(slots=True, eq=False)
class External(Value):
    """A library's module, class or function."""

    name: str


@dataclass(slots=True, eq=False)
class Namespace(Value):
    """One of the project's modules or packages."""

    referent: object


@dataclass(slots=True, eq=False)
class Function(Value):
    module: Module
    node: FunctionNode | ast.Lambda
    closure: Frame | None = None
    owner: Class | None = None
    receiver: Value | None = None
    defaults: dict[ast.expr, Value] | None = None
    """Those that are variables, as they were when a nested function was defined."""


@dataclass(slots=True, eq=False)
class Class(Value):
    module: Module
    node: ast.ClassDef
    closure: Frame | None
    lineage: list[Class] = field(default_factory=list)
    """The class and its base classes in the project, in lookup order."""
    library_bases: list[str] = field(default_factory=list)
    """An unresolved base is an empty string."""
    is_module: bool = False
    is_function: bool = False


@dataclass(slots=True, eq=False)
class InstanceValue(Value):
    of: Class
    born: PathCondition
    slots: Slots = field(default_factory=dict)
    unknown: Slots = field(default_factory=dict)
    """Attributes that were read but never seen assigned."""
    pending: Arguments | None = None
    """The arguments of a constructor that is put off until the object is first used."""
    once_built: tuple[WeightAction, ...] = ()
    """The changes that were made to all its weights while the constructor was pending."""
    is_exact: bool = True
    """Otherwise it is the `self` of an unseen caller, and may be of a subclass."""


@dataclass(slots=True, eq=False)
class Layer(Value):
    """An instance of a `torch.nn` class, or an optimizer. A container's items are CONTENTS."""

    name: str
    site: Site
    arguments: Arguments
    slots: Slots = field(default_factory=dict)
    weight: Reference | None = None
    """This tensor stands for all the layer's parameters."""


@dataclass(slots=True, eq=False)
class Bound(Value):
    """A library method with its receiver, or `functools.partial`."""

    target: Value
    method: str | None = None
    arguments: Arguments | None = None


@dataclass(slots=True, eq=False)
class Super(Value):
    receiver: Value
    after: Class


@dataclass(slots=True, eq=False)
class GraphNode:
    """A node of the autograd graph."""

    time: int
    inputs: Sequence[tuple[GraphNode, PathCondition]]


@dataclass(slots=True, eq=False)
class Storage:
    """The memory that several tensors may share."""

    is_argument: bool = False
    """It comes from a caller that this run does not show."""
    is_kept: bool = False
    """An object held it before the function under study began."""
    is_lost: bool = False
    """The analysis dropped a reference to it, so it cannot name every reader."""
    hidden: Sequence[Reference] = ()
    """What it may be, or hold: options that are not kept apart, or an unseen call's arguments."""
    skipped_calls: tuple[ast.AST, ...] = ()
    """The project's calls that made it or took it, and were not followed."""
    writes: list[Write] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    """The reads after the first write."""
    viewings: list[Read] = field(default_factory=list)
    """The views that were taken of a piece after the first write."""


@dataclass(slots=True, eq=False)
class AutogradMeta:
    """The metadata that autograd keeps for a tensor and all its views."""

    storage: Storage
    need: NeedsGrad
    graph_nodes: Sequence[tuple[GraphNode, PathCondition]] = ()
    saves: list[Save] = field(default_factory=list)
    """All tensors with one version counter share this list."""
    leaf: Site | None = None
    """The place that shows it to be a leaf that can take gradients."""
    frozen_when: tuple[PathCondition, ...] = ()
    """The branches that switch its gradient off."""
    is_state: bool = False
    """A module's parameter or buffer."""
    from_layer: bool = False
    """A model computed it, so it comes from more than parameters."""
    need_before: NeedsGrad | None = None
    """If it has `need` only on the paths of its graph nodes, this is its need on the others."""
    uses: tuple[GraphNode, ...] = ()
    """For a parameter, the nodes that give it a gradient."""
    stands_for: Callable[[WeightAction], None] | None = None
    """For an item of `parameters()`, this applies an action to each of them."""


@dataclass(frozen=True, slots=True)
class Restriction:
    """Why autograd refuses a write to a view."""

    kind: Literal["pieces", "function", "no_grad"]
    site: Site
    operation: str
    time: int


@dataclass(slots=True, eq=False)
class AbstractObject:
    """One Python object that is, or may be, a tensor."""

    meta: AutogradMeta
    kind: Kind | None
    site: Site | None
    certain: bool = False
    """The kind follows from how it was made, not from how it is used."""
    dtype: str | None = None
    rank: int | None = None
    """The number of dimensions of a tensor or an array."""
    categories: dtypes.Categories = dtypes.ANY
    """What is known about a dtype that is not."""
    is_natural: bool = False
    """It is a Python int that is not negative."""
    layout: Layout = "dense"
    cut_axis: int | None = None
    """The axis along which it was cut from a dense tensor. Only there do its strides have a gap."""
    is_view: bool = False
    is_view_for_one_sample: bool = False
    """It counts as a view, though a larger batch makes it a copy."""
    stops_gradient: bool = False
    """A view that was made with gradients off, through which none reaches the base."""
    repacked_at: int = 0
    """When it was copied only because of its strides. Of a dense input it would be a view."""
    restriction: Restriction | None = None
    expansion: tuple[Site, int | None] | None = None
    """Where it was expanded, and the first axis that repeats."""
    made_by: str | None = None
    """The library function that returned it."""
    truth: tuple[PathCondition, PathCondition] | None = None
    """The conditions under which a comparison is true and false."""
    from_setting: bool = False
    """It came out of a callable that a caller supplies."""
    type_tested: bool = False
    sizes: tuple[Hashable, ...] = ()
    """The sizes that its maker named. A `reshape` to the same ones is known not to copy."""
    inputs: Sequence[AbstractObject] = ()
    """The operands that decide its dtype."""
    cast_from: Sequence[AbstractObject] = ()
    """The operands whose numbers it has under another dtype."""
    cast_of: AbstractObject | None = None
    """The operand of a cast that surely copied."""
    slots: Slots | None = None
    members: Slots | None = None
    """The attributes and items that were read from it."""
    held: Sequence[Value] = ()
    """What it was given and may have kept."""

    @property
    def is_scalar(self) -> bool:
        return self.rank == 0

    @property
    def dtype_categories(self) -> dtypes.Categories:
        return dtypes.CATEGORY[self.dtype] if self.dtype else self.categories


@dataclass(slots=True, eq=False)
class Reference(Value):
    """One reference to an abstract object. `parent` leads back through views and aliases."""

    obj: AbstractObject
    parent: Reference | None = None
    copy_point: CopyPoint | None = None
    parts: tuple[Part, ...] = ()
    moved: Site | None = None
    """Where this reference went through `.to(device)`."""

    def alias(self, point: CopyPoint | None = None, part: Part | None = None) -> Reference:
        return Reference(self.obj, self, point, (*self.parts, part) if part else self.parts)

    def lineage(self) -> Iterator[Reference]:
        """Yields this reference, and then each one that it was made from."""
        ref: Reference | None = self
        while ref is not None:
            yield ref
            ref = ref.parent


@dataclass(slots=True)
class Argument:
    value: Value
    site: Site | None = None
    """The expression that gives exactly this value, if there is one."""


@dataclass(slots=True)
class Arguments:
    positional: list[Argument] = field(default_factory=list)
    keywords: dict[str, Argument] = field(default_factory=dict)
    more: TupleValue | None = None
    """What a `*` of unknown length adds."""
    more_keywords: Argument | None = None
    """A DictValue of what a `**` adds under keys that are not known."""
    spread: Argument | None = None
    """The mapping after `**`, as it was given."""

    def find(self, position: int | None, name: str = "") -> Argument | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(name)

    def value(self, position: int | None, name: str = "") -> Value | None:
        found = self.find(position, name)
        return found.value if found else None

    def values(self) -> list[Value]:
        given = [*self.positional, *self.keywords.values(), self.more_keywords]
        return [each.value for each in given if each] + ([self.more] if self.more else [])

    def after(self, first: Argument) -> Arguments:
        return self._with([first, *self.positional])

    def without_first(self) -> Arguments:
        return self._with(self.positional[1:])

    def _with(self, positional: list[Argument]) -> Arguments:
        return Arguments(positional, self.keywords, self.more, self.more_keywords, self.spread)


def options(value: Value) -> Options:
    return value.options if type(value) is UnionValue else ((value, ALWAYS),)


def references(value: Value | None) -> list[tuple[Reference, PathCondition]]:
    """The options that can be tensors."""
    return [
        (option, when)
        for option, when in (options(value) if value else ())
        if type(option) is Reference and option.obj.kind in (None, "tensor")
    ]


def constant(value: Value | None) -> object:
    """The value of a constant, or Ellipsis for anything else."""
    return value.value if type(value) is Const else ...


def new_list(seq: TupleValue, is_set: bool = False) -> ListValue:
    return ListValue({CONTENTS: seq}, is_set)


def external(name: str) -> Value:
    """What a library's name stands for."""
    return Const(CONSTANTS[name]) if name in CONSTANTS else External(name)


def size_key(size: Value) -> Hashable:
    """A key that is equal for two sizes that are sure to be."""
    return size.value if type(size) is Const else size


def is_natural(value: Value | None) -> bool:
    """Whether a value is surely a Python int that is not negative."""
    return value is not None and all(
        each.obj.is_natural
        if type(each) is Reference
        else type(number := constant(each)) is int and number >= 0
        for each, _ in options(value)
    )
