"""The tree of modules and tensors that a model's constructors build."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from autofix.codemod import Library, Site
from autofix_codemods.transformers._modeling import families

Path = tuple[str, ...]
EACH = "*"
"""Stands in a path for every member of a list."""
_PARAMETERS = {"Embedding": "weight", "Linear": "weight bias", "LayerNorm": "weight bias"}
_HEADS = ("LMPredictionHead", "LMHead", "AlbertMLMHead")
_HOLD_A_HEAD = ("OnlyMLMHead", "PreTrainingHeads")


class Slot(NamedTuple):
    part: Part
    is_sure: bool = True
    """False if a condition that the source does not decide leads to the assignment."""
    is_late: bool = False
    """First assigned after the model tied its weights."""

    @property
    def is_fixed(self) -> bool:
        return self.is_sure and not self.is_late


class Held(NamedTuple):
    """A tensor that a module keeps and that is no parameter."""

    at: Site
    value: Site
    formula: ast.expr | None
    """Computes it again from `self.config` of the model, if that can be done."""
    kind: str
    """`persistent`, `transient` or `attribute`."""
    is_sure: bool = True


class Part:
    def __init__(self, cls: Site | Library | None, is_open: bool = True) -> None:
        self.cls = cls
        self.is_open = is_open
        """Whether it has members that the source does not show."""
        self.is_model = False
        self.is_tensor = False
        self.made_at: Site | None = None
        self.slots: dict[str, Slot] = {}
        self.others: list[Part] = []
        """Members that a later assignment, perhaps in another branch, replaced."""
        self.values: dict[str, ast.expr | None] = {}
        self.held: dict[str, Held] = {}
        self.home: tuple[Part, str] | None = None
        """Where it was first stored."""
        self.constructor: Callable[[], object] | None = None
        """Of a model inside another, which is followed only once something looks into it."""

    def build(self) -> None:
        if self.constructor:
            constructor, self.constructor = self.constructor, None
            constructor()

    def store(self, name: str, slot: Slot) -> None:
        self.build()
        if name in self.held:
            self.held[name] = self.held[name]._replace(formula=None)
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
            self.store(name, Slot(tensor() if name in ("weight", "bias") else Part(None)))
        return self.slots[name].part if name in self.slots else None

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
        """Every path down from here, with the slots along it."""
        for name, slot in self.slots.items():
            if slot.part is not self and slot.part not in above:
                yield (name,), [slot]
                for path, slots in slot.part.walk((*above, self)):
                    yield (name, *path), [slot, *slots]

    def has_tensors(self) -> bool:
        self.build()
        return self.is_tensor or any(slots[-1].part.is_tensor for _, slots in self.walk())

    def own_parts(self) -> list[Part]:
        """Itself and what it may hold, down to the next model."""
        found = [self]
        for part in found:
            inner = [*(slot.part for slot in part.slots.values()), *part.others]
            found += [
                each for each in dict.fromkeys(inner) if not each.is_model and each not in found
            ]
        return found


def tensor() -> Part:
    part = Part(None, is_open=False)
    part.is_tensor = True
    return part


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


def input_embeddings(part: Part, library_class: str) -> Part | None:
    """What `get_input_embeddings` of a library model returns."""
    family, name = families.family_of(library_class), families.class_name(library_class)
    if family is None or name.endswith(("Encoder", "Decoder", "Stack")):
        return None
    is_bare = name == f"{family.name}Model" or family.name.endswith("T5")
    return part.at(family.embeddings if is_bare else f"{family.prefix}.{family.embeddings}")
