"""`_init_weights` runs after a checkpoint is loaded, and a write through `.data` undoes the load.

The library keeps `torch.nn.init` away from loaded tensors, but cannot see `.data`. Today it skips
a module whose own tensors were all loaded, so the fault shows in one with a buffer that is not
persistent, or in a stock layer to which a subclass adds a parameter. Release 5.0 skips none.

Example:
    - module.gain.data.fill_(1.0)
    + torch.nn.init.constant_(module.gain, 1.0)

Safety:
    Safe: a new model gets the same numbers.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Site, any_of

from ._gate import library_rule
from ._modeling import initialisers, models
from ._modeling.assembly import Assembly
from ._modeling.parts import Part

MESSAGE = "`from_pretrained` runs this after loading, and it overwrites the loaded values"
ADVICE = "Write with `torch.nn.init` or `transformers.initialization`."


@library_rule("init-weights-overwrites", __doc__, on=ast.Module, triggers=["class"], is_silent=True)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    harmed: dict[tuple[Site, Site], list[Site]] = {}
    for model in models.models_here(facts):
        if function := models.method(model, "_init_weights", facts):
            for write in _overwriting(model, function, facts):
                harmed.setdefault((function, write), []).append(model)
    for (function, write), users in harmed.items():
        edits = initialisers.guarded_writes(function, [write.module.statement(write.node)], facts)
        fix = (
            Fix(
                "new weights get the same random numbers, and loaded ones are kept",
                edits,
                either_way=True,
            )
            if edits
            else None
        )
        when = {models.LOADED: any_of(models.is_loaded_inside(each, facts) for each in users)}
        yield Finding(write, MESSAGE, fix=fix, advice="" if fix else ADVICE, when=when)


def _overwriting(model: Site, function: Site, facts: Facts) -> Iterator[Site]:
    writes = {
        function.at(statement): names
        for statement, names in initialisers.writes(function)
        if "data" in names and not _asks_if_loaded(function.at(statement), facts)
    }
    if (5, 0) in facts.target.releases("transformers"):
        yield from writes
    elif writes and facts.references.is_named("persistent", "Parameter"):
        for part in Assembly.of(model, facts).root.own_parts():
            lost = {name for name, buffer in part.buffers.items() if not buffer.is_persistent}
            if part.is_open and not part.is_model:  # A stock layer with a parameter added.
                made = (name for name, slot in part.slots.items() if _is_bare(slot.part))
                lost |= set(made) - {"weight", "bias"}
            if lost and isinstance(part.cls, Site) and part.has_tensors():
                others = (w for w, names in writes.items() if lost.isdisjoint(names))
                yield from (w for w in others if initialisers.may_run_for(w, part.cls, facts))


def _is_bare(part: Part) -> bool:
    return part.is_tensor and part.made_at is not None


def _asks_if_loaded(write: Site, facts: Facts) -> bool:
    tests = facts.guards.controlling_tests(write.module, write.node)
    return any(write.module.occurrences("_is_hf_initialized", test) for test in tests)
