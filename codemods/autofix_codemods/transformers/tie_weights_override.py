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

from autofix.codemod import YES, Answer, Facts, Finding, Fix, Site, change_call, change_function

from ._modeling import models

PARAMETERS = {"missing_keys": "None", "recompute_mapping": "True"}
MESSAGE = "`tie_weights` has to take `missing_keys` and `recompute_mapping`"


@models.model_rule("tie-weights-override", __doc__, "tie_weights")
def check(model: Site, facts: Facts) -> Iterator[Finding]:
    match override := facts.classes.declared(model, "tie_weights"):
        case Site(_, ast.FunctionDef(_, ast.arguments(args=[_], kwonlyargs=[], kwarg=None)) as old):
            calls = [c for c in models.own_calls(override, "tie_weights") if not c.keywords]
            edits = [change_call(call, add={name: name for name in PARAMETERS}) for call in calls]
            edits.append(change_function(old, trailing=PARAMETERS))
            needs = "transformers 5.0" if calls else None
            fix = Fix(
                "the method ties the same weights as before", edits, either_way=True, needs=needs
            )
            when = {"the library calls this method": _is_called_by_library(model, facts)}
            yield Finding(old.args.args[0], MESSAGE, fix=fix, when=when)


def _is_called_by_library(model: Site, facts: Facts) -> Answer:
    kin = [*facts.classes.own(model), *facts.classes.subclasses(model)]
    constructors = [models.method(each, "__init__", facts) for each in kin]
    sets_up = any(models.own_calls(each, "init_weights", "post_init") for each in constructors)
    return YES if sets_up or models.library_model(model, facts) else models.is_loaded(model, facts)
