"""`from_pretrained` leaves a new parameter as uninitialised memory unless `_init_weights` sets it.

The constructor now runs without values, so what it draws is lost. A CRF, a GRU or a bare
`nn.Parameter` on top of a pretrained encoder then starts from arbitrary numbers, often NaN, and
nothing raises.

Example:
    + def _init_weights(self, module):
    +     super()._init_weights(module)
    +     if isinstance(module, CRF):
    +         module.reset_parameters()

Safety:
    Safe where the module's own constructor gives the values, from constants, the config and the
    module's attributes: `_init_weights` repeats those statements, and never on a loaded tensor. The
    rest is reported.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from autofix.codemod import UNKNOWN, Facts, Finding, Fix, Library, Note, Site, any_of

from ._gate import library_rule
from ._modeling import models, refilling
from ._modeling.assembly import Assembly
from ._modeling.first_load import first_load
from ._modeling.first_values import first_values, unless_loaded
from ._modeling.parts import NORMALISING
from ._modeling.restating import IMPORTS, Restater
from ._modeling.unset import Unset, loads_what_it_saved, may_get_new_parts, unset_parts

ADVICE = "Give it its first values in the model's `_init_weights`, with `torch.nn.init`."
_FIRST_LOAD = "the model is loaded here, from a checkpoint without these values"
_WITHOUT_RESET = ("ParameterList", "ParameterDict", *NORMALISING)


# It waits for `buffer-lost-on-load`, which may add the same method.
@library_rule(
    "parameter-lost-on-load",
    __doc__,
    on=ast.Module,
    triggers=["class"],
    is_silent=True,
    is_deferred=True,
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    lost: dict[tuple[Site, Site | Library], list[tuple[Site, Unset]]] = defaultdict(list)
    for model in models.models_here(facts) if not models.is_recent(facts.file) else ():
        for unset in _new_parts(model, facts):
            lost[_place(model, facts), unset.cls].append((model, unset))
    branches = {key: _branch(*key, [it for _, it in found], facts) for key, found in lost.items()}
    for (place, cls), found in lost.items():
        model, first = found[0]
        loaded = any_of(models.is_loaded_inside(each, facts) for each, _ in found)
        load = next(filter(None, (first_load(each, facts) for each, _ in found)), None)
        when = {} if load else {models.LOADED: loaded, models.LACKING: UNKNOWN}
        beside = [code for (at, _), code in branches.items() if at == place and code]
        fix = _fix(place, branches[place, cls], beside)
        what = f"`{first.names[0]}`" if len(first.names) == 1 else "the parameters"
        message = f"`from_pretrained` leaves {what} of `{models.name_of(cls)}` uninitialised"
        message += "" if load else ", unless the checkpoint has the values"
        notes = [Note(load, _FIRST_LOAD)] if load else models.loading_notes(model, facts)
        yield Finding(first.at, message, notes, fix, advice="" if fix else ADVICE, when=when)


def _new_parts(model: Site, facts: Facts) -> list[Unset]:
    root = Assembly.of(model, facts).root
    if not (any(unset_parts(model, root, facts)) and may_get_new_parts(model, root, facts)):
        return []
    if models.is_loaded_inside(model, facts).is_no or loads_what_it_saved(model, facts):
        return []
    # A base class in another file is mended there.
    bases = [each for each in facts.classes.own(model) if each.module is not model.module]
    base = next((each for each in bases if models.is_model(each, facts)), None)
    theirs = unset_parts(base, Assembly.of(base, facts).root, facts) if base else ()
    places = {each.at for each in theirs}
    root = Assembly.of(model, facts, with_formulas=True).root
    return [each for each in unset_parts(model, root, facts) if each.at not in places]


def _place(model: Site, facts: Facts) -> Site:
    """The `_init_weights` in this file that applies, or the class that is to get one."""
    here = [each for each in facts.classes.own(model) if each.module is model.module]
    inherited = models.method(model, "_init_weights", facts)
    if inherited and inherited.module is model.module:
        return inherited
    return [each for each in here if models.is_model(each, facts)][-1]


def _branch(place: Site, cls: Site | Library, found: list[Unset], facts: Facts) -> str:
    """The code for all modules of a class. It is empty unless they start from the same values."""
    if not (spot := refilling.spot_in(place)):
        return ""
    restater = Restater(spot.module, spot.inside, facts)
    blocks = {_block(each, restater) for each in found}
    block = blocks.pop() if len(blocks) == 1 else None
    return refilling.branch_for(cls, block, spot, facts) if block else ""


def _fix(place: Site, branch: str, all_branches: list[str]) -> Fix | None:
    if not (branch and (spot := refilling.spot_in(place))):
        return None
    edit = spot.add(branch, IMPORTS, all_branches)
    reason = "the constructor gave the same first values, and loaded ones are kept"
    return Fix(reason, [edit], either_way=True, needs="transformers 5.0")


def _block(unset: Unset, restater: Restater) -> str | None:
    if unset.names:
        return first_values(unset.part, unset.names, restater)
    name, module = models.name_of(unset.cls), restater.module
    is_known = isinstance(unset.cls, Library) and unset.cls.name.startswith(("torch.", "torchcrf."))
    if not is_known or name in _WITHOUT_RESET:
        return None
    if any(each.writes for each in unset.part.own_parts()):
        return None
    if any(each.made_at for each in unset.part.own_parts()[1:]) or _has_data(unset.at):
        return None
    reset = f"{module}.{'_' * (name == 'MultiheadAttention')}reset_parameters()"
    # These also write past `torch.nn.init`, where the library does not protect loaded values.
    is_unguarded = "BatchNorm" in name or "Embedding" in name
    return f"if {unless_loaded(module)}:\n    {reset}" if is_unguarded else reset


def _has_data(call: Site) -> bool:
    """Whether an embedding is made from a table that the program supplies."""
    return any(call.module.occurrences(word, call.node) for word in ("from_pretrained", "_weight"))
