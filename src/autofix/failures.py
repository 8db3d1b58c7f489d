"""A failure of the user's program, as rules see it. Paths are as in the user's tree."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from enum import Enum
from pathlib import Path


@dataclass(frozen=True)
class ValueRecord:
    """A tensor, an array, a number or a sequence, as it was when the program failed."""

    name: str
    """The source text (`x`, `self.mask`, `batch['ids']`), or an operand's name in the schema."""
    kind: str
    """`tensor`, `ndarray`, or the name of another type: `int`, `float`, `list`, `float32`."""
    dtype: str | None = None
    """Without the library's prefix: `uint8`, `bool`, `int64`, `float32`."""
    shape: tuple[int, ...] | None = None
    """For a list or tuple, its length alone."""
    contiguous: bool | None = None
    requires_grad: bool = False
    shares_with: tuple[str, ...] = ()
    """The other values of the same frame or operation that have the same storage."""
    ragged: bool = False
    """A list or tuple whose items differ in shape."""
    inverted_bytes: bool = False
    """A uint8 tensor of nothing but 254 and 255, as `~` makes of a mask."""
    mixed: bool = False
    """A list or tuple in which a dict stands beside a row, so that it is more like a record."""


@dataclass(frozen=True)
class TracebackFrame:
    """A place in the code. Lines count from 1, in the text that ran: with the edits in force."""

    path: Path
    line: int
    function: str
    in_project: bool
    """Under the project's root, and not in an environment that lies there."""
    end_line: int | None = None
    column: int | None = None
    """With `end_column`, as `ast` counts: UTF-8 bytes from 0. Known from Python 3.11."""
    end_column: int | None = None
    values: tuple[ValueRecord, ...] = ()
    """In a traceback's project frames and its last: what the statement names, then the locals."""
    holders: tuple[str, ...] = ()
    """In a fault's project frames: the names, attributes and constant subscripts of the statement
    that share memory with the tensor, as source text. Taken when the place is first reached."""

    @property
    def in_torch(self) -> bool:
        return "torch" in self.path.parts


Stack = tuple[TracebackFrame, ...]
"""Outermost call first, as in a traceback."""


def innermost_in_project(stack: Stack) -> TracebackFrame | None:
    return next((frame for frame in reversed(stack) if frame.in_project), None)


@dataclass(frozen=True)
class Access:
    """One operation that touched the tensor. A place that is passed many times appears once."""

    op: str
    """The ATen name (`add_`, `nll_loss_forward`, `split`), `save_for_backward` or `step`.
    Empty where torch refused a write before the operation began."""
    stack: Stack
    argument: str = ""
    """The operand's name in the schema (`self`, `target`, `mat1`), or `result`."""
    grad_enabled: bool = True
    in_optimizer: bool = False
    in_hook: bool = False
    """Inside a hook of a module, or called from the backward pass."""
    same_tensor: bool = True
    """Of a write: it went to the very tensor that was saved, not to another view of the memory.
    Of a later read: it went through the tensor that was written, or a view made from that."""
    operands: tuple[ValueRecord, ...] = ()
    """Of a write: its tensor operands, when the place was first reached."""
    layer_built: Stack = ()
    """Of a write by one of torch's in-place layers: the project's calls that built the layer."""

    @property
    def frame(self) -> TracebackFrame | None:
        return innermost_in_project(self.stack)

    @property
    def in_library(self) -> bool:
        """The operation was called by code outside the project, which may be torch's own."""
        return bool(self.stack) and not self.stack[-1].in_project


class ErrorKind(Enum):
    SAVED = "saved"
    """A tensor that backward needs was written."""
    MULTI_VIEW = "multi-view"
    """An output of `split`, `chunk` or `unbind` was written."""
    VIEW_BASE = "view-base"
    """A restricted view was used after its base, or a sibling, was written."""
    FUNCTION_VIEW = "function-view"
    """A view that a custom Function or a full backward hook returned was written."""
    NO_GRAD_VIEW = "no-grad-view"
    LEAF = "leaf"
    EXPANDED = "expanded"
    OVERLAP = "overlap"


@dataclass(frozen=True)
class InPlaceError:
    """The story of an in-place error. What the probe did not see is None or empty."""

    kind: ErrorKind
    writes: tuple[Access, ...] = ()
    """Every write since the save or the view, in order. Else the one that torch refused."""
    saved: Access | None = None
    alias: Access | None = None
    """The view operation that ties the write to the saved tensor or made the restricted view.
    Where one object was handed on, `op` is empty and the stack ends at the call that did so."""
    later_reads: tuple[Access, ...] = ()
    """Operations that read the memory between the first write and the failure. A refused write
    ends the program, so nothing is known of what would have followed it."""
    node: str = ""
    """The backward node that needs the tensor, such as `TanhBackward0`."""
    tensor: ValueRecord | None = None

    @property
    def read_through_alias(self) -> bool:
        """The base or another view was read after the write, so it may rely on the write."""
        return any(not read.same_tensor for read in self.later_reads)


@dataclass(frozen=True)
class SavedGlobal:
    """A class or a function that a checkpoint names."""

    name: str
    """A library's has its shortest path."""
    is_class: bool
    path: Path | None
    """The project's file that defines it."""

    @property
    def is_standard(self) -> bool:
        return self.name.partition(".")[0] in sys.stdlib_module_names


@dataclass(frozen=True)
class Failure:
    """An exception of the user's program."""

    type: str
    """The bare class name, such as `RuntimeError`."""
    message: str
    stack: Stack
    fault: InPlaceError | None = None
    op: str = ""
    """The ATen operation that raised, if one did."""
    operands: tuple[ValueRecord, ...] = ()
    caught: bool = False
    """The program, or its test runner, handled the exception."""
    origins: tuple[Access, ...] = ()
    """Where an operand got a dtype that old releases did not give: `div`, `clamp` or `full`."""
    saved: tuple[SavedGlobal, ...] = ()
    """What `torch.load` refuses in its file, if the command itself wrote that in this run."""

    @property
    def frame(self) -> TracebackFrame | None:
        return innermost_in_project(self.stack)
