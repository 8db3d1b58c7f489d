"""An in-place fault, as rules see it."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from autofix.semantic.answers import Answer
from autofix.semantic.module import Site

FaultKind = Literal[
    "pieces",  # A write to an output of split, chunk or unbind.
    "stale pieces",  # A write to their base, after which one is used.
    "kept pieces",  # Pieces of a parameter that outlive an optimizer step.
    "function",  # A write to a view that a custom Function returned.
    "no_grad",  # A write, with gradients on, to a view that was made with them off.
    "stale view",  # A write to the base of such a view, which is then used with gradients on.
    "expanded",
    "filled",  # A fill of an expansion, which torch accepts until backward.
    "expanded weight",  # A parameter that is made of an expansion.
    "overlap",
    "leaf",
    "saved result",
    "saved input",
    "saved label",
    "data",  # A write through `.data` to a saved tensor.
    "step",
    "shared inputs",
]
RemedyKind = Literal[
    "out of place",  # The site is an augmented assignment.
    "drop underscore",  # The site is a method call.
    "turn off flag",  # The site is the value of `inplace`.
    "clone before",  # The site is a variable.
    "clone",  # The site is an expression.
    "no_grad",  # The site is the first statement.
    "drop flag",  # The site is the mapping behind a layer's `**`.
    "add flag",  # The site is the call that builds a layer.
    "return",  # The site is the variable that a hook is to return.
    "save copies",  # The site is in the statement that saves.
    "slices",  # The site is a call of `split`, `chunk` or `unbind`.
    "slices of result",  # The site is another call that gives pieces.
    "slices of rows",  # The site is a tensor that is iterated over or unpacked.
    "index loop",  # The site is a `for` over `enumerate` of a tensor.
]
Contents = Literal["tensor", "tensor or None", "mapping", "sequence"]


@dataclass(frozen=True)
class Remedy:
    kind: RemedyKind
    site: Site
    requires: Mapping[str, Answer] = field(compare=False)
    """What must hold for the edit to keep the numbers."""
    statements: tuple[ast.stmt, ...] = ()
    """The statement that the edit is in or goes before; for `no_grad`, all that it takes in."""
    variable: ast.expr | None = None
    """What takes the result of a method that stood alone; for `slices`, the method's object."""
    keeps_dtype: bool = False
    contents: Contents = "tensor"
    """What the cloned expression holds."""


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    site: Site
    """The write."""
    subject: str
    """The written tensor, as the source names it."""
    operation: str
    """The operation that made the view or saved the tensor."""
    cause: Site
    """Where that happened."""
    is_certain: bool
    """It is false if the failure depends on something that the source does not show."""
    role: str = ""
    """As what a tensor was saved: `result`, `input`, `weight`, `labels`, `indices` or `mask`."""
    calls: tuple[Site, ...] = ()
    """The calls that lead from the cause's function to the write."""
    backward: Site | None = None
    remedies: tuple[Remedy, ...] = ()
    conflicting_read: Site | None = None
    """A read that relies on the write, or uses what it made stale."""
    only_on_cpu: bool = False
    """A move to a GPU on the way would copy the tensor."""
    later_loss: Site | None = None
    """A loss that takes the labels as the write leaves them."""
    view: Site | None = None
    """Where a run saw the view being made that ties the write to its cause."""
    reshaping: Site | None = None
    """A step on the way that is a view for a batch of one, and a copy otherwise."""
    library_write: str = ""
    """The function and the line of the write, where a run saw it in an installed library."""
