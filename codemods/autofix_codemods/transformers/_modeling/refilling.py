"""Builds the edits that make `_init_weights` fill what loading leaves without values."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from textwrap import indent
from typing import NamedTuple

from autofix.codemod import Edit, Facts, Fix, Library, Site, add_block, add_block_after, add_method

from . import formulas, models
from .parts import Buffer

_INITIALISER = '''
def _init_weights(self, module):
    """Sets what a checkpoint lacks, as `from_pretrained` drops the constructors' values."""
    super()._init_weights(module)
'''
_IMPORTS = ["torch", "transformers.initialization"]


class Spot(NamedTuple):
    """Where a branch of `_init_weights` goes."""

    inside: Site
    """The first statement of the method, or the class that is to get the method."""
    module: str
    """The name of the visited module."""

    def add(self, branch: str, imports: Sequence[str], all_branches: Sequence[str] = ()) -> Edit:
        """Each fix that needs a new method asks for the same one, which has `all_branches`."""
        match self.inside.node:
            case ast.ClassDef():
                body = indent("\n".join(all_branches), "    ")
                return add_method(self.inside, _INITIALISER + body, imports)
            case ast.Expr(ast.Call(ast.Attribute(_, "_init_weights"))):
                return add_block_after(self.inside, branch, imports)
        return add_block(self.inside, branch, imports)


def spot_in(place: Site) -> Spot | None:
    """`place` is the `_init_weights` that applies, or the class that is to get one."""
    if isinstance(place.node, ast.ClassDef):
        return Spot(place, "module")
    match [each.arg for each in models.parameters(place)], models.body_of(place):
        case ["self", module], [first, *_]:
            return Spot(place.at(first), module)
    return None


def branch_for(cls: Site | Library, block: str, spot: Spot, facts: Facts) -> str:
    return f"if {_class_test(cls, spot, facts)}:\n{indent(block, '    ')}"


def _class_test(cls: Site | Library, spot: Spot, facts: Facts) -> str:
    """Asks whether the visited module is of a class, by its name if the file does not import it."""
    name, at = models.name_of(cls), spot.inside
    if facts.names.name(at.module, name, at.node) == cls:
        # A layer's subclass starts from its own values, and gets a branch of its own.
        is_layer = isinstance(cls, Site) and not models.is_model(cls, facts)
        if isinstance(cls, Site) and is_layer and facts.classes.subclasses(cls).items:
            return f"type({spot.module}) is {name}"
        return f"isinstance({spot.module}, {name})"
    if isinstance(cls, Library) and cls.name.startswith("torch.nn."):
        has_short = facts.names.name(at.module, "nn", at.node) == Library("torch.nn")
        return f"isinstance({spot.module}, {'nn' if has_short else 'torch.nn'}.{name})"
    return f'type({spot.module}).__name__ == "{name}"'


class LostBuffer(NamedTuple):
    model: Site
    """The nearest model around the buffer, whose `_init_weights` is asked to fill it."""
    owner: Site
    name: str
    buffer: Buffer
    formula: ast.expr | None


def refill(
    same: list[LostBuffer], beside: list[list[LostBuffer]], place: Site, facts: Facts
) -> Fix | None:
    """The fix also fills the buffers `beside` this one, so that a module gets one branch."""
    if not (spot := spot_in(place)):
        return None
    owner = same[0].owner

    def agreed(losses: list[LostBuffer]) -> str | None:
        fills = {_fill(loss, spot.module, spot.inside, facts) for loss in losses}
        return fills.pop() if len(fills) == 1 and {it.owner for it in losses} == {owner} else None

    if not agreed(same):
        return None
    block = "\n".join(filter(None, map(agreed, beside)))
    # A new method is filled in the next pass.
    edit = spot.add(branch_for(owner, block, spot, facts), _IMPORTS)
    reason = "the buffer is filled as the constructor fills it"
    return Fix(reason, [edit], either_way=True, needs="transformers 5.0")


def _fill(loss: LostBuffer, module: str, at: Site, facts: Facts) -> str | None:
    buffer = f"{module}.{loss.name}"
    match loss.formula:
        case formulas.ByItsShape("positions"):
            call = _copy(buffer, f"torch.arange({buffer}.shape[-1])")
        case formulas.ByItsShape(filler):
            call = f"initialization.{filler}_({buffer})"
        case ast.expr() as formula if formulas.means_the_same(formula, at, facts):
            call = _copy(buffer, ast.unparse(formula))
        case _:
            return None
    test = f'if getattr({module}, "{loss.name}", None) is not None:'
    return call if loss.buffer.is_sure else f"{test}\n{call}".replace("\n", "\n    ")


def _copy(buffer: str, value: str) -> str:
    if len(buffer + value) > 64:
        return f"initialization.copy_(\n    {buffer},\n    {value},\n)"
    return f"initialization.copy_({buffer}, {value})"
