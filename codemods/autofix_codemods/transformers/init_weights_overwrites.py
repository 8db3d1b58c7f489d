"""`_init_weights` runs after a checkpoint is loaded, and a write through `.data` undoes the load.

The library keeps `torch.nn.init` away from loaded tensors, but cannot see `.data`. Today it skips
a module whose own tensors were all loaded, so the fault shows in one with a buffer that is not
persistent. Release 5.0 skips none.

Example:
    - module.gain.data.fill_(1.0)
    + torch.nn.init.constant_(module.gain, 1.0)

Safety:
    Safe: a new model gets the same numbers.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Site, safe
from autofix_codemods.transformers._modeling import models

MESSAGE = "`from_pretrained` runs this after loading, and it overwrites the loaded values"


@models.model_rule("init-weights-overwrites", __doc__, triggers=["class"])
def check(facts: Facts) -> Iterator[Finding]:
    writes: dict[ast.stmt, Site] = {}
    for model in models.models_here(facts):
        function = models.method(model, "_init_weights", facts)
        if function and ".data" in function.module.source.segment(function.node):
            found = _overwriting(model, function, facts)
            if found and models.may_be_loaded_inside(model, facts):
                writes.update(dict.fromkeys(found, function))
    for write, function in writes.items():
        from autofix_codemods.transformers._modeling.initialisers import guarded_writes

        if edits := guarded_writes(function, [write], facts):
            edits = [edit.inside(function.module) for edit in edits]
            yield Finding(
                function.at(write), MESSAGE, fix=safe("it draws the same numbers", *edits)
            )
        else:
            advice = "Write with `torch.nn.init` or `transformers.initialization`."
            yield Finding(function.at(write), MESSAGE, advice=advice)


def _overwriting(model: Site, function: Site, facts: Facts) -> list[ast.stmt]:
    from autofix_codemods.transformers._modeling.assembly import Assembly
    from autofix_codemods.transformers._modeling.initialisers import unguarded_writes

    if (5, 0) in facts.target.releases("transformers"):
        return unguarded_writes(function, None, facts)
    if not facts.project.mentioning("persistent"):
        return []
    found = []
    for part in Assembly(model, facts).root.own_parts():
        lost = [f".{name}." for name, held in part.held.items() if held.kind == "transient"]
        if lost and isinstance(part.cls, Site) and part.has_tensors():
            writes = unguarded_writes(function, part.cls, facts)
            found += [w for w in writes if not any(name in ast.unparse(w) for name in lost)]
    return found
