"""Builds the edit that makes `_init_weights` compute a model's buffers again."""

from __future__ import annotations

import ast
from typing import NamedTuple

from autofix.codemod import Facts, Fix, Site, add_block, add_method, known

from . import formulas, models
from .parts import Buffer

_INITIALISER = "def _init_weights(self, module):\n    super()._init_weights(module)"
_IMPORTS = ["torch", "transformers.initialization"]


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
    """`place` is the `_init_weights` that applies, or the class that is to get one.

    The fix also fills the buffers `beside` this one, so that a module gets one branch.
    """
    owner, body = same[0].owner, models.body_of(place)
    is_new = isinstance(place.node, ast.ClassDef)
    parameters = ["self", "module"] if is_new else [each.arg for each in models.parameters(place)]
    if len(parameters) != 2 or parameters[0] != "self" or not (is_new or body):
        return None
    inside, name = place if is_new else place.at(body[0]), models.name_of(owner)

    def agreed(losses: list[LostBuffer]) -> str | None:
        fills = {_fill(loss, parameters[1], inside, facts) for loss in losses}
        return fills.pop() if len(fills) == 1 and {it.owner for it in losses} == {owner} else None

    if not agreed(same):
        return None
    lines = [f"if isinstance({parameters[1]}, {name}):", *filter(None, map(agreed, beside))]
    block = "\n".join(lines).replace("\n", "\n    ")
    # A new method is filled in the next pass, so that all buffers come to stand in one.
    edit = add_method(place, _INITIALISER) if is_new else add_block(inside, block, _IMPORTS)
    is_visible = known(facts.names.name(place.module, name, inside.node) == owner)
    requires = {f"`_init_weights` could name the class `{name}`": is_visible}
    reason = "the constructor computes it the same way"
    return Fix(reason, [edit], requires, either_way=True, needs="transformers 5.0")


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
