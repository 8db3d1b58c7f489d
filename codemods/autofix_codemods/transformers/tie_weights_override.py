"""`tie_weights` is called with two keywords, which an old override does not take.

The constructor passes `recompute_mapping`, and `from_pretrained` also `missing_keys`.

Example:
    - def tie_weights(self):
    + def tie_weights(self, missing_keys=None, recompute_mapping=True):

Safety:
    Safe: the override ties what it tied, and hands the keywords on if it calls the base class.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Site, change_call, change_function, safe
from autofix_codemods.transformers._modeling import models

PARAMETERS = {"missing_keys": "None", "recompute_mapping": "True"}


@models.model_rule("tie-weights-override", __doc__, triggers=["tie_weights"])
def check(facts: Facts) -> Iterator[Finding]:
    for model in models.models_here(facts):
        override = models.method(model, "tie_weights", facts, inherited=False)
        if not (override and isinstance(function := override.node, ast.FunctionDef)):
            continue
        signature = function.args
        if len(signature.args) > 1 or signature.kwarg or signature.kwonlyargs:
            continue
        if not _is_called_by_library(model, facts):
            continue
        handed_on = {name: name for name in PARAMETERS}
        edits = [
            change_call(call, add=handed_on)
            for call in models.own_calls(override, "tie_weights")
            if not call.keywords
        ]
        needs = "transformers 5.0" if edits else None
        edits.append(change_function(function, trailing=PARAMETERS))
        fix = safe("it ties the same weights", *edits, needs=needs)
        message = "`tie_weights` has to take `missing_keys` and `recompute_mapping`"
        yield Finding(models.header(override), message, fix=fix)


def _is_called_by_library(model: Site, facts: Facts) -> bool:
    kin = [*facts.classes.own(model), *facts.classes.subclasses(model)]
    constructors = [models.method(each, "__init__", facts) for each in kin]
    sets_up = any(models.own_calls(each, "init_weights", "post_init") for each in constructors)
    return bool(sets_up or models.library_model(model, facts) or models.may_be_loaded(model, facts))
