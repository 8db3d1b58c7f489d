"""The event log records the writes, reads and calls of one run of the interpreter."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeVar

from autofix.inference.conditions import Conditions, PathCondition
from autofix.inference.values import (
    AbstractObject,
    Argument,
    Arguments,
    AutogradMeta,
    Function,
    GraphNode,
    Layer,
    NeedsGrad,
    Reference,
    Storage,
    Value,
)
from autofix.semantic.module import Site

CopyKind = Literal[
    "augmented",  # `x += y` becomes `x = x + y`.
    "method",  # `x.add_(y)` becomes `x.add(y)`, bound to `x` if it stood alone.
    "flag",  # `inplace=True` becomes `inplace=False`.
    "before",  # `x = x.clone()` goes before a statement.
    "alias",  # `y = x` becomes `y = x.clone()`.
    "expression",  # An argument or a result is cloned.
]
Form = Literal["augmented", "method", "store", "flag", "function", "step"]
_Event = TypeVar("_Event")
_Key = TypeVar("_Key")


@dataclass(slots=True, eq=False)
class CopyPoint:
    """A place where an edit could give all references made from here on their own storage."""

    kind: CopyKind
    site: Site
    time: int
    when: PathCondition
    tracked: bool
    """Gradients were on, so a copy made here stays in the graph."""
    statement: ast.stmt | None = None
    references: list[tuple[Reference, PathCondition]] = field(default_factory=list)
    without_tensor: list[PathCondition] = field(default_factory=list)
    """The paths on which something else passes here, such as None."""
    in_sequential: bool = False
    """A flag's layer took the output of the one before it."""
    statement_time: int = 0
    """The time at which the statement began. A clone of kind `before` would stand there."""
    rebinds: ast.expr | None = None
    """The variable that would take the result of a method call that stands alone."""


@dataclass(slots=True, eq=False)
class Read:
    ref: Reference
    time: int
    when: PathCondition
    site: Site | None
    """This is None where the value is only left for code that the run does not show."""
    tracked: bool = False
    """An operation took it while gradients were on."""


@dataclass(slots=True, eq=False)
class Save:
    ref: Reference
    step: GraphNode
    when: PathCondition
    site: Site
    operation: str
    role: str
    """`result`, `input`, `weight`, `labels`, `indices` or `mask`."""
    need: NeedsGrad
    operand: Site | None
    callers: tuple[Site, ...]
    branch: PathCondition = 0
    """The condition under which the operation runs, whichever tensor it takes."""


@dataclass(slots=True, eq=False)
class Write:
    ref: Reference
    time: int
    when: PathCondition
    site: Site
    form: Form
    operation: str
    tracked: bool
    """Gradients were on."""
    need: NeedsGrad
    value_need: NeedsGrad
    in_forward: bool
    leaf: Site | None
    value: Argument | None = None
    value_from_layer: bool = False
    widens: bool = False
    """Out of place, the result would have another dtype."""
    index: ast.expr | None = None
    layer: Layer | None = None
    function: ast.AST | None = None
    """The function that was running, or the module."""
    may_be_tensor: bool = True
    """This is false where the written value suggests a counter or a dict instead."""
    callers: tuple[Site, ...] = ()
    """The calls that led here, outermost first."""
    skipped_calls: tuple[ast.AST, ...] = ()
    """The project's calls that made or took the storage until now, and were not followed."""
    other_choices: PathCondition = 0
    """The tests by which loops chose other stages than the one that writes."""


@dataclass(slots=True, eq=False)
class Backward:
    roots: list[tuple[GraphNode, PathCondition]]
    time: int
    when: PathCondition
    site: Site | None
    """This is None where the backward is assumed to follow a `forward`."""
    retains_graph: bool = False
    is_given: bool = False
    """The run does not show how the loss was computed."""
    since: int = 0
    """The time at which that `forward` began."""
    results: list[tuple[Reference, PathCondition]] = field(default_factory=list)
    """The tensors that that `forward` returned."""
    paths: dict[GraphNode, PathCondition] | None = None
    """A summary of the graph behind it, which is computed on first use."""


@dataclass(slots=True, eq=False)
class Step:
    """An optimizer's step that comes after some backward."""

    site: Site
    optimizer: Layer | AutogradMeta | None
    """A step by hand has its parameters here. This is None where the run does not show it."""
    time: int
    when: PathCondition
    writes: list[Write] = field(default_factory=list)
    """The writes to those of its weights that were saved. An unknown one may hold any weight."""


@dataclass(slots=True, eq=False)
class ModelCall:
    """A call with `**mapping` to a model whose code is not in the project."""

    site: Site
    callee: AbstractObject
    mapping: Argument
    step: GraphNode | None
    time: int
    when: PathCondition


@dataclass(slots=True, eq=False)
class ModuleCall:
    """A call of a module, with the values that a forward hook on it would be given."""

    site: Site
    callee: Value
    inputs: list[Argument]
    output: Value
    when: PathCondition


@dataclass(slots=True, eq=False)
class OpenCall:
    """A call that may run project code which the run does not show."""

    site: Site
    decorated: Function | None
    """This is None for a method of `self`, which a subclass may override."""
    arguments: Arguments
    output: Value
    when: PathCondition


@dataclass(slots=True, eq=False)
class Use:
    role: str
    obj: AbstractObject
    site: Site


@dataclass(eq=False)
class EventLog:
    root: Site
    conditions: Conditions = field(default_factory=Conditions)
    writes: list[Write] = field(default_factory=list)
    backwards: list[Backward] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    used_weights: dict[AutogradMeta, Reference] = field(default_factory=dict)
    """The weights that took part in a graph, in a run that follows steps."""
    makers: dict[GraphNode, Value | None] = field(default_factory=dict)
    """The model behind each node that one made. None stands for a call that may run any."""
    copy_points: list[CopyPoint] = field(default_factory=list)
    model_calls: list[ModelCall] = field(default_factory=list)
    module_calls: list[ModuleCall] = field(default_factory=list)
    open_calls: list[OpenCall] = field(default_factory=list)
    unseen_arguments: list[Read] = field(default_factory=list)
    """The arguments of the calls that were not followed, which may have written to them."""
    escaped: list[Value] = field(default_factory=list)
    """The values that were stored in a place that is not followed."""
    branches: list[tuple[Site, PathCondition, PathCondition]] = field(default_factory=list)
    """The `if` statements that may go either way, with the conditions of their two sides."""
    uses: list[Use] = field(default_factory=list)
    kept_pieces: list[tuple[Reference, PathCondition]] = field(default_factory=list)
    """Pieces of a parameter that a module's constructor left in its attributes."""
    expanded_parameters: list[tuple[AbstractObject, PathCondition]] = field(default_factory=list)
    values: dict[ast.AST, list[tuple[Value, PathCondition]]] = field(default_factory=dict)
    """The values of each expression of the watched function."""
    entered: set[ast.AST] = field(default_factory=set)
    unfollowed: set[str] = field(default_factory=set)
    """The names of methods and functions that were called on something unknown, or skipped."""
    unmarked_results: set[ast.AST] = field(default_factory=set)
    """The calls whose result got no copy point on some pass."""
    expandable: set[ast.AST] = field(default_factory=set)
    """The calls that a lean run would follow further if it were asked to."""
    idle_layers: set[Layer] = field(default_factory=set)
    """In-place layers that were built and not called."""
    kept_items: list[Site] = field(default_factory=list)
    """The places where an argument became a list for an attribute, which splits a tensor."""
    asserted: PathCondition = 0
    """The conditions that the constructors assert, which hold on every path."""
    divides_parameter: bool = False
    is_exercised: bool = False
    """The root only built the model, and the interpreter itself called it."""
    is_offered: bool = False
    """The root is a library's function, whose users may differentiate it."""
    is_partial: bool = False
    """Part of the code in focus was too large or too deep to follow."""
    work: int = 0
    memo: dict[object, object] = field(default_factory=dict)
    """Results that follow from the finished log."""

    # These indices may be used only once the log is finished.
    @cached_property
    def passes(self) -> dict[tuple[str, Site], list[CopyPoint]]:
        """The passes through each copy point, by its kind and site."""
        return _grouped(self.copy_points, lambda point: (point.kind, point.site))

    @cached_property
    def writes_at(self) -> dict[Site, list[Write]]:
        return _grouped(self.writes, lambda write: write.site)

    @cached_property
    def unseen_arguments_of(self) -> dict[Storage, list[Read]]:
        return _grouped(self.unseen_arguments, lambda read: read.ref.obj.meta.storage)


def _grouped(events: list[_Event], key: Callable[[_Event], _Key]) -> dict[_Key, list[_Event]]:
    """Returns a mapping in which a missing key has no events."""
    found = defaultdict(list)
    for event in events:
        found[key(event)].append(event)
    return found
