"""`from_pretrained` leaves whatever the checkpoint lacks uninitialised.

It builds the model without values, and afterwards fills only what the checkpoint holds and what
`_init_weights` sets. A buffer that is not persistent, or missing like `position_ids`, then holds
arbitrary numbers. A tensor in a plain attribute stays on the meta device.

Example:
      def _init_weights(self, module):
    +     if isinstance(module, Embeddings):
    +         initialization.copy_(module.position_ids, torch.arange(self.config.n_positions))

Safety:
    Safe where the constructor computes a buffer from constants and the config: `_init_weights`
    computes it again, and never overwrites a loaded value. A plain tensor that one statement makes
    is made on the CPU. The rest is reported.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    YES,
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    Symbol,
    any_of,
    known,
    last_name,
    method,
    put_under,
)

from ._gate import library_rule
from ._modeling import initialisers, models
from ._modeling.assembly import Assembly
from ._modeling.parts import Part
from ._modeling.refilling import LostBuffer, refill

EXPECTED_MISSING = (
    "_keys_to_ignore_on_load_missing",
    "_keys_to_ignore_on_save",
    "authorized_missing_keys",
)
FACTORIES = "arange empty eye full hann_window linspace ones rand randn tensor zeros".split()


@library_rule("buffer-lost-on-load", __doc__, on=ast.Module, triggers=["class"], is_silent=True)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    here = models.models_here(facts)
    missing = {name for model in here for name in _expected_missing(model, facts)}
    losses: dict[tuple[Site, Site, str], list[LostBuffer]] = defaultdict(list)
    plain: dict[tuple[Site, str], Finding | None] = {}
    for model in here:
        root = Assembly.of(model, facts).root
        if any(part.buffers for part in root.own_parts()):
            root = Assembly.of(model, facts, with_formulas=True).root
        place = models.method(model, "_init_weights", facts) or models.root_of(model, facts)
        for part in root.own_parts():
            for name, buffer in part.buffers.items():
                is_lost = name in missing or not buffer.is_persistent
                if (
                    is_lost
                    and isinstance(part.cls, Site)
                    and not _is_filled(model, part, name, facts)
                ):
                    loss = LostBuffer(model, part.cls, name, buffer, part.formulas[name])
                    losses[place, buffer.registration, name].append(loss)
            for name, value in part.assigned.items():
                if not plain.get((value, name)) and name not in part.buffers:
                    plain[value, name] = _plain_tensor(model, part, name, facts)
    yield from filter(None, plain.values())
    for (place, at, name), same in losses.items():
        beside = [
            it for key, it in losses.items() if (key[0], it[0].owner) == (place, same[0].owner)
        ]
        fix = refill(same, beside, place, facts)
        when = {models.LOADED: any_of(models.is_loaded_inside(it.model, facts) for it in same)}
        when[models.LACKING] = UNKNOWN if same[0].buffer.is_persistent else YES
        message = f"`from_pretrained` leaves the buffer `{name}` uninitialised"
        message += f" if {models.LACKING}" * same[0].buffer.is_persistent
        advice = "" if fix else "Fill the buffer in `_init_weights`."
        notes = models.loading_notes(same[0].model, facts)
        yield Finding(at, message, notes, fix, advice=advice, when=when, fold="checkpoint")


def _expected_missing(model: Site, facts: Facts) -> Iterator[str]:
    """The last part of each key that the class says a checkpoint may lack."""
    for listed in filter(None, (facts.classes.member(model, word) for word in EXPECTED_MISSING)):
        patterns = (str(n.value) for n in ast.walk(listed.node) if isinstance(n, ast.Constant))
        yield from (pattern.rpartition(".")[2].rstrip("$") for pattern in patterns)


def _is_filled(model: Site, part: Part, name: str, facts: Facts) -> bool:
    """Whether an `_init_weights` of the model, or a method that it calls, names the tensor."""
    assert isinstance(part.cls, Site)
    if initialisers.sets(model, part.cls, name, facts):
        return True
    # The library's own `_init_weights` fills today's rotary embeddings.
    is_rotary = "RotaryEmbedding" in models.name_of(part.cls) and name.endswith("inv_freq")
    is_inherited = initialisers.reaches_library(model, facts)
    return is_rotary and is_inherited and bool(part.cls.module.occurrences("original_inv_freq"))


def _plain_tensor(model: Site, part: Part, name: str, facts: Facts) -> Finding | None:
    value = part.assigned[name]
    if not _is_on_default_device(value, facts) or not isinstance(part.cls, Site):
        return None
    named = part.cls.module.occurrences(name, part.cls.node)
    stores = [n for n in named if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)]
    is_blank = method(value.node) in ("zeros", "empty")
    if (is_blank and len(stores) > 1) or _is_filled(model, part, name, facts):
        return None
    operands = [value.at(n) for n in ast.walk(value.node) if isinstance(n, ast.Name)]
    attributes = {n.attr for n in ast.walk(value.node) if isinstance(n, ast.Attribute)}
    operands += [part.assigned[each] for each in attributes & part.assigned.keys()]
    uses_tensors = not attributes.isdisjoint([*part.slots, *part.buffers]) or any(
        _is_on_default_device(each, facts) for each in operands
    )
    sets_device = facts.references.is_named("set_default_tensor_type", "set_default_device")
    requires = {
        "the statement itself makes every tensor that it uses": known(not uses_tensors),
        "the project left the CPU as the default device": known(not sets_device),
    }
    cpu = Code('$device("cpu")', device=Symbol("torch.device"))
    edit = put_under([value.module.statement(value.node)], cpu).inside(value.module)
    fix = Fix(
        "old releases made the tensor on the CPU too",
        [edit],
        requires,
        either_way=True,
        needs="torch 2.0",
    )
    if (is_loaded := models.is_loaded_inside(model, facts)).is_no:
        return None
    message = f"after `from_pretrained`, `{name}` is on the meta device and has no values"
    advice = 'Make it under `with torch.device("cpu")`.' * fix.holds.is_no
    notes = models.loading_notes(model, facts)
    return Finding(value, message, notes, fix, advice=advice, when={models.LOADED: is_loaded})


def _is_on_default_device(value: Site, facts: Facts) -> bool:
    """Whether the value is a tensor that comes from a factory which is given no device."""
    there = facts.about(value)
    calls = (it.node for it in there.backward_slice(value.node) if isinstance(it.node, ast.Call))
    if not any(
        last_name(call.func) in FACTORIES or isinstance(there.resolve(call.func), Site)
        for call in calls
    ):
        return False  # This spares the interpreter, which is slow.
    blocks = (up for up in there.ancestors(value.node) if isinstance(up, ast.With))
    if any("device(" in ast.unparse(block.items[0]) for block in blocks):
        return False
    is_tensor = facts.value(value, follow_callers=False).is_a("tensor").is_yes
    made = [each.made_at for each in facts.sources(value)] if is_tensor else []
    return any(each and _is_unplaced_factory(each, facts) for each in made)


def _is_unplaced_factory(call: Site, facts: Facts) -> bool:
    if not isinstance(call.node, ast.Call):
        return False
    owner, _, name = (facts.names.library_name(call.module, call.node.func) or "").rpartition(".")
    # The device of another tensor of the module is the default one too.
    devices = [ast.unparse(each.value) for each in call.node.keywords if each.arg == "device"]
    is_default = all(d.startswith("self.") and d.count(".") == 2 for d in devices)
    return owner == "torch" and name in FACTORIES and is_default
