"""The tree of modules and tensors that a model's constructors build."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from autofix.codemod import Library, Site

from . import families

Path = tuple[str, ...]
EACH = "*"
"""In a path, this stands for every member of a list."""
NORMALISING = ("weight_norm", "spectral_norm")
"""These replace a layer's weight by other parameters."""
_PARAMETERS = {"Embedding": "weight", "Linear": "weight bias", "LayerNorm": "weight bias"}
_HEADS = ("LMPredictionHead", "LMHead", "AlbertMLMHead")
_HOLD_A_HEAD = ("OnlyMLMHead", "PreTrainingHeads")


class Slot(NamedTuple):
    part: Part
    is_sure: bool = True
    """False if a condition that the source does not decide leads to the assignment."""
    is_late: bool = False
    """Whether it is first assigned after the model has tied its weights."""

    @property
    def is_fixed(self) -> bool:
        return self.is_sure and not self.is_late


class Buffer(NamedTuple):
    registration: Site
    is_persistent: bool
    is_sure: bool


@dataclass(eq=False)
class Step:
    """One run of a statement, with the values of the variables before it."""

    number: int
    statement: Site
    names: dict[str, object]
    changed: set[Part] = field(default_factory=set)
    """The parts that it, or a function that it calls, may write to."""


@dataclass(eq=False)
class Part:
    """A module or a parameter."""

    cls: Site | Library | None = None
    is_open: bool = True
    """Whether it has members that the source does not show."""
    is_model: bool = False
    is_tensor: bool = False
    made_at: Site | None = None
    """The call that makes a parameter, or a library's layer."""
    creation: tuple[Step, ...] = ()
    """The statements that were in progress when a parameter was made, the outermost first."""
    writes: list[tuple[Step, ...]] = field(default_factory=list)
    """The same for each statement that may write to it afterwards."""
    slots: dict[str, Slot] = field(default_factory=dict)
    others: list[Part] = field(default_factory=list)
    """Members that a later assignment, perhaps in another branch, replaced."""
    buffers: dict[str, Buffer] = field(default_factory=dict)
    assigned: dict[str, Site] = field(default_factory=dict)
    """The expression that each plain attribute is first given."""
    formulas: dict[str, ast.expr | None] = field(default_factory=dict)
    """What computes each buffer and plain attribute again from the model's `self.config`."""
    home: tuple[Part, str] | None = None
    """Where it was first stored."""
    constructor: Callable[[], object] | None = None
    """A model inside another is built only once something looks into it."""

    def build(self) -> None:
        if self.constructor:
            constructor, self.constructor = self.constructor, None
            constructor()

    def store(self, name: str, slot: Slot) -> None:
        self.build()
        if name in self.buffers:
            self.formulas[name] = None
        if old := self.slots.get(name):
            if old.part is slot.part and old.is_sure:
                return
            self.others.append(old.part)
            slot = slot._replace(is_late=old.is_late)
        self.slots[name] = slot
        slot.part.home = slot.part.home or (self, name)

    def member(self, name: str) -> Part | None:
        self.build()
        if name not in self.slots and self.is_open and not self.is_tensor:
            self.store(name, Slot(Part(is_tensor=name in ("weight", "bias"))))
        return self.slots[name].part if name in self.slots else None

    def item(self, key: object) -> Part | None:
        """The member of a dict or list of modules, by a literal key."""
        indices = [name for name in self.slots if name.isdigit()]
        if isinstance(key, int) and -len(indices) <= key < len(indices):
            key = indices[key]
        return self.member(key) if isinstance(key, str) else None

    def at(self, dotted: str) -> Part | None:
        name, _, rest = dotted.partition(".")
        found = self.member(name)
        return found.at(rest) if found and rest else found

    def origin(self) -> Path:
        """The path by which it first came into the tree."""
        path, part = list[str](), self
        while part.home and len(path) < 20:
            part, name = part.home
            path.append(name)
        return tuple(reversed(path))

    def walk(self, above: tuple[Part, ...] = ()) -> Iterator[tuple[Path, list[Slot]]]:
        """Yields every path down from here, with the slots along it."""
        for name, slot in self.slots.items():
            if slot.part is not self and slot.part not in above:
                yield (name,), [slot]
                for path, slots in slot.part.walk((*above, self)):
                    yield (name, *path), [slot, *slots]

    def has_tensors(self) -> bool:
        self.build()
        return self.is_tensor or any(slots[-1].part.is_tensor for _, slots in self.walk())

    def own_parts(self) -> list[Part]:
        """The part and all that it may hold, down to the next model."""
        found = [self]
        for part in found:
            inner = [*(slot.part for slot in part.slots.values()), *part.others]
            found += [
                each for each in dict.fromkeys(inner) if not each.is_model and each not in found
            ]
        return found


def makes_a_part(dotted: str) -> bool:
    """Whether a library's class or function gives a module or a parameter."""
    name = dotted.rpartition(".")[2]
    if dotted.startswith(("torch.nn.", "transformers.")):
        return name[0].isupper() or name in NORMALISING
    return name in ("CRF", "ConditionalRandomField")


def furnish(part: Part, library_class: str, has_bias: bool = True) -> None:
    """Gives a part the members that the library's class is known to have had."""
    name = families.class_name(library_class)
    if library_class.startswith("torch.nn."):
        for parameter in _PARAMETERS.get(library_class.rpartition(".")[2], "").split():
            if parameter != "bias" or has_bias:
                part.member(parameter)
    elif name.endswith(_HOLD_A_HEAD):
        furnish(part.member("predictions") or part, "transformers.LMHead")
    elif name.endswith(_HEADS) and not name.startswith("AutoModel"):
        # The decoder shared the head's bias, which today only the model's table arranges.
        bias, decoder = part.member("bias"), part.member("decoder")
        if bias and decoder:
            decoder.store("bias", Slot(bias))
