"""Finds the parameters of a model that no `_init_weights` gives a value."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autofix.codemod import Facts, Library, Site, call_on, last_name

from .._objects import is_about, receiver
from . import configs, families, initialisers, models
from .parts import NORMALISING, Part

# The layers that the library's own `_init_weights` knows, and those that it does not know.
KNOWN = (
    "Linear Embedding LayerNorm GroupNorm LSTM MultiheadAttention Conv1d Conv2d Conv3d "
    "ConvTranspose1d ConvTranspose2d BatchNorm1d BatchNorm2d BatchNorm3d"
).split()
UNKNOWN_TO_IT = (
    "GRU RNN GRUCell LSTMCell RNNCell Bilinear PReLU EmbeddingBag ConvTranspose3d SyncBatchNorm "
    "ParameterList ParameterDict"
).split()
# Every checkpoint of the families that have these holds them.
_STOCK = ("q_bias", "v_bias", "lm_head")


class Unset(NamedTuple):
    part: Part
    """A module of the project with parameters of its own, or a library's layer."""
    cls: Site | Library
    names: list[str]
    """The parameters. The list is empty for a library's layer."""
    at: Site


def may_get_new_parts(model: Site, root: Part, facts: Facts) -> bool:
    """Whether the model extends or copies one that has checkpoints of its own."""
    names = (models.name_of(each) for each in configs.config_of_model(model, facts))
    return _extends(root) or any(families.family_of(f"transformers.{name}") for name in names)


def loads_what_it_saved(model: Site, facts: Facts) -> bool:
    """Whether each checkpoint that the class loads comes from a model of that class."""
    uses = list(models.loading_calls(model, facts))
    calls = [use.at(call) for use in uses if (call := call_on(use))]
    if len(calls) < len(uses) or models.is_handed_out(model, facts):
        return False
    calls += models.reloading_calls(model, facts)
    saves = facts.references.method_calls("save_pretrained", model)
    own = [each for each in saves if models.is_instance(receiver(each), model, facts).is_yes]
    paths = [each.at(path) for each in own for path in vars(each.node)["args"][:1]]
    return bool(calls) and all(any(is_about(it, path, facts) for path in paths) for it in calls)


def _extends(root: Part) -> bool:
    return root.is_open or any(slots[-1].part.is_model for _, slots in root.walk())


def unset_parts(model: Site, root: Part, facts: Facts) -> Iterator[Unset]:
    is_inherited = initialisers.reaches_library(model, facts)
    for part in root.own_parts():
        if isinstance(part.cls, Site):
            is_norm = models.name_of(part.cls).endswith(("LayerNorm", "RMSNorm"))
            is_stock = is_norm and (is_inherited or not _extends(root))
            bare = {
                name: slot.part.made_at
                for name, slot in part.slots.items()
                if slot.part.is_tensor and slot.part.made_at and slot.part.home == (part, name)
                if name not in _STOCK and not (is_stock and name in ("weight", "bias"))
                if not _is_set(model, part.cls, name, facts)
            }
            if bare:
                yield Unset(part, part.cls, [*bare], next(iter(bare.values())))
            elif _is_unknown_layer(part.cls, facts) and not _is_set(model, part.cls, "", facts):
                yield Unset(part, part.cls, [], models.header(part.cls))
        elif part.cls and part.made_at and (layer := _layer(part.cls, is_inherited)):
            slot = part.home[1] if part.home else ""
            is_named = slot in _STOCK or initialisers.names(model, slot, facts)
            has_weights = bool(part.slots) or models.name_of(layer) != "LayerNorm"
            if has_weights and not is_named and not _is_set(model, layer, "", facts):
                yield Unset(part, layer, [], part.made_at)


def _is_unknown_layer(cls: Site, facts: Facts) -> bool:
    """Whether the class extends a layer that the library does not initialise."""
    bases = (name for name in facts.classes.library_bases(cls) if name.startswith("torch"))
    return any(name.rpartition(".")[2] in (*UNKNOWN_TO_IT, "CRF") for name in bases)


def _layer(cls: Library, is_inherited: bool) -> Library | None:
    """The class of the layer with parameters that the class is or holds."""
    name = models.name_of(cls)
    if not cls.name.startswith("torch."):
        return None if cls.name.startswith("transformers.") else cls
    name = "MultiheadAttention" if name.startswith("Transformer") else name
    is_unset = name in (*UNKNOWN_TO_IT, *NORMALISING) or (name in KNOWN and not is_inherited)
    return Library(f"torch.nn.{name}") if is_unset else None


def _is_set(model: Site, cls: Site | Library, name: str, facts: Facts) -> bool:
    """Whether the project's `_init_weights` may write to that parameter, or to any without one."""
    if name not in ("", "weight", "bias") and initialisers.sets(model, cls, name, facts):
        return True
    for use in initialisers.uses_of_module(model, facts):
        outer = use.module.parent(use.node)
        member = outer.attr if isinstance(outer, ast.Attribute) else ""
        is_whole = not member or (call_on(use) is not None and not _picks_by_name(use))
        is_own = member == name or (not name and member in ("weight", "in_proj_weight"))
        is_own |= not name and member.startswith("weight_")
        if (is_whole or is_own) and initialisers.may_run_for(use, cls, facts):
            return True
    return False


def _picks_by_name(use: Site) -> bool:
    """Whether a loop over the module's parameters looks for certain layers, as in GPT-2."""
    loop = use.module.statement(use.node)
    if not isinstance(loop, ast.For) or last_name(getattr(loop.iter, "func", loop)) == "parameters":
        return False
    words = {each.value for each in ast.walk(loop) if isinstance(each, ast.Constant)}
    return any(isinstance(it, str) and not it.startswith(("weight", "bias")) for it in words)
