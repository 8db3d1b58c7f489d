"""The tensors of a model that `from_pretrained` does not fill."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    Symbol,
    add_block,
    add_method,
    put_under,
    safe,
)
from autofix_codemods.transformers._modeling import formulas, initialisers, models
from autofix_codemods.transformers._modeling.assembly import Assembly
from autofix_codemods.transformers._modeling.parts import Held, Part

_EXPECTED_MISSING = (
    "_keys_to_ignore_on_load_missing",
    "_keys_to_ignore_on_save",
    "authorized_missing_keys",
)
_INITIALISER = "def _init_weights(self, module):\n    super()._init_weights(module)"
_IMPORTS = ["torch", "transformers.initialization"]


class Loss(NamedTuple):
    model: Site
    """The nearest model around the tensor, whose `_init_weights` is asked to fill it."""
    owner: Site
    name: str
    held: Held


def findings_for(here: list[Site], facts: Facts) -> Iterator[Finding]:
    losses: dict[tuple[Site, str, Site], list[Loss]] = defaultdict(list)
    for model in here:
        root = Assembly(model, facts).root
        if any(part.held for part in root.own_parts()):
            root = Assembly(model, facts, with_formulas=True).root
        for part in root.own_parts():
            for name, held in part.held.items():
                if isinstance(part.cls, Site) and _is_lost(model, part.cls, name, held, facts):
                    initialiser = models.method(model, "_init_weights", facts)
                    key = (held.at, name, initialiser or models.root_of(model, facts))
                    losses[key].append(Loss(model, part.cls, name, held))
        yield from _new_parameters(model, root, facts)
    loaded = [
        (place, same)
        for (*_, place), same in losses.items()
        if any(models.may_be_loaded_inside(loss.model, facts) for loss in same)
    ]
    for place, same in loaded:
        beside = [other for at, other in loaded if at == place and other[0].owner == same[0].owner]
        yield _finding(same[0], _refill(same, beside, place, facts), facts)


def _is_lost(model: Site, owner: Site, name: str, held: Held, facts: Facts) -> bool:
    if _is_filled(model, owner, name, facts):
        return False
    if held.kind == "attribute":
        return not _is_rebuilt(owner, name, held) and not _is_placed(held.at)
    if held.kind == "transient":
        return True
    patterns = [
        str(item.value)
        for word in _EXPECTED_MISSING
        for cls in models.models_here(facts)
        if (listed := facts.classes.member(cls, word))
        for item in ast.walk(listed.node)
        if isinstance(item, ast.Constant)
    ]
    return any(re.split(r"\\?\.", pattern)[-1].rstrip("$") == name for pattern in patterns)


def _is_filled(model: Site, owner: Site, name: str, facts: Facts) -> bool:
    own = [models.method(c, "_init_weights", facts, False) for c in facts.classes.own(model)]
    text = "".join(each.module.source.segment(each.node) for each in own if each)
    if any(each and initialisers.touches(each, owner, name, facts) for each in own):
        return True
    # A method of the module may do it, as the library does for today's rotary embeddings.
    asked = [models.method(owner, each, facts) for each in re.findall(r"module\.(\w+)\(", text)]
    if any(each and name in each.module.source.segment(each.node) for each in asked):
        return True
    is_rotary = "RotaryEmbedding" in models.name_of(owner) and name.endswith("inv_freq")
    return (
        is_rotary and b"original_inv_freq" in owner.module.words and (not text or "super(" in text)
    )


def _is_rebuilt(owner: Site, name: str, held: Held) -> bool:
    """A placeholder that another method replaces."""
    is_blank = re.match(r"torch\.(zeros|empty)\(", held.value.text)
    return bool(is_blank) and owner.module.source.segment(owner.node).count(f"self.{name} = ") > 1


def _is_placed(statement: Site) -> bool:
    around = (up for up in statement.module.ancestors(statement.node) if isinstance(up, ast.With))
    return any("device(" in ast.unparse(block.items[0]) for block in around)


def _place_on_cpu(held: Held, facts: Facts) -> Fix | None:
    """Possible where the one statement makes every tensor that it uses."""
    if any(map(facts.project.mentioning, ("set_default_tensor_type", "set_default_device"))):
        return None
    for node in ast.walk(held.value.node):
        if isinstance(node, ast.Name) and formulas.makes_a_tensor(held.at.at(node), facts):
            return None
        is_own = isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"
        if is_own and any(
            formulas.makes_a_tensor(source, facts) or "nn." in source.text
            for source in facts.instances.sources(held.at.at(node))
        ):
            return None
    assert isinstance(held.at.node, ast.stmt)
    edit = put_under([held.at.node], Code('$device("cpu")', device=Symbol("torch.device")))
    return safe("that is where it was made", edit.inside(held.at.module), needs="torch 2.0")


def _finding(loss: Loss, fix: Fix | None, facts: Facts) -> Finding:
    model, _, name, held = loss
    call = models.loading_call(model, facts)
    notes = [Note(call, "the model is loaded here")] if call else []
    if held.kind == "attribute":
        message = f"after `from_pretrained`, `{name}` is on the meta device and has no values"
        fix = _place_on_cpu(held, facts)
        advice = "" if fix else 'Make it under `with torch.device("cpu")`.'
        return Finding(held.value, message, notes, fix, advice=advice)
    advice = "" if fix else "Fill it in `_init_weights`."
    if held.kind == "transient":
        message = f"`from_pretrained` leaves the buffer `{name}` uninitialised"
        return Finding(held.at, message, notes, fix, advice=advice)
    message = (
        f"`from_pretrained` leaves the buffer `{name}` uninitialised if the checkpoint lacks it"
    )
    return Finding(held.at, message, notes, fix, "warning", advice)


def _refill(same: list[Loss], beside: list[list[Loss]], place: Site, facts: Facts) -> Fix | None:
    """`place` is the `_init_weights` that applies, or the class that is to get one.

    The fix also fills the buffers `beside` this one, so that a module gets one branch.
    """
    owner = same[0].owner
    function = place.node if isinstance(place.node, ast.FunctionDef) else None
    parameters = [each.arg for each in function.args.args] if function else ["self", "module"]
    if len(parameters) != 2 or parameters[0] != "self" or (function and not models.body_of(place)):
        return None
    inside = place.at(models.body_of(place)[0]) if function else place

    def agreed(losses: list[Loss]) -> str | None:
        fills = {_fill(loss, parameters[1], inside, facts) for loss in losses}
        is_one_class = all(loss.owner == owner for loss in losses)
        return fills.pop() if len(fills) == 1 and is_one_class else None

    is_visible = facts.names.name(place.module, models.name_of(owner), inside.node) == owner
    if not is_visible or not agreed(same):
        return None
    lines = [f"if isinstance({parameters[1]}, {models.name_of(owner)}):"]
    block = "\n    ".join([*lines, *filter(None, map(agreed, beside))])
    # A new method is filled in the next pass, so that all buffers come to stand in one.
    edit = add_block(inside, block, _IMPORTS) if function else add_method(place, _INITIALISER)
    return safe("the constructor computes it the same way", edit, needs="transformers 5.0")


def _fill(loss: Loss, module: str, at: Site, facts: Facts) -> str | None:
    call = _filling_call(loss, module, at, facts)
    if call and not loss.held.is_sure:
        test = f'if getattr({module}, "{loss.name}", None) is not None:'
        call = f"{test}\n{call}".replace("\n", "\n    ")
    return call and call.replace("\n", "\n    ")


def _filling_call(loss: Loss, module: str, at: Site, facts: Facts) -> str | None:
    buffer, formula = f"{module}.{loss.name}", loss.held.formula
    if loss.held.kind == "attribute":
        return None
    if isinstance(formula, formulas.ByItsShape):
        if formula.id != "positions":
            return f"initialization.{formula.id}_({buffer})"
        value = f"torch.arange({buffer}.shape[-1])"
    elif formula and formulas.means_the_same(formula, at, facts):
        value = ast.unparse(formula)
    else:
        return None
    if len(buffer + value) > 64:
        return f"initialization.copy_(\n    {buffer},\n    {value},\n)"
    return f"initialization.copy_({buffer}, {value})"


def _new_parameters(model: Site, root: Part, facts: Facts) -> Iterator[Finding]:
    """The bare parameters that a model adds to one of the library's."""
    if not (root.is_open or any(s.part.is_model and s.part.is_open for s in root.slots.values())):
        return
    for part in root.own_parts():
        for name, slot in part.slots.items():
            made = slot.part.made_at
            if not (made and slot.part.is_tensor and isinstance(part.cls, Site)):
                continue
            is_usual = name in ("weight", "bias") or models.is_recent(model)
            if (
                not is_usual
                and not _is_filled(model, part.cls, name, facts)
                and (call := models.loading_call(model, facts))
            ):
                message = f"`{name}` stays uninitialised if the checkpoint lacks it"
                advice = "Give it its first value in `_init_weights`, with `torch.nn.init`."
                yield Finding(
                    made, message, [Note(call, "the model is loaded here")], None, "warning", advice
                )
