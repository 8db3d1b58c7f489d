"""`_init_weights` is no longer called for a module without parameters of its own.

That holds for every model outside the library. It keeps writes through `.data` from overwriting
loaded weights, but a branch that scales the layers of a block, as in T5 and GPT-2, never runs, and
the model starts from other weights without an error.

Example:
    - module.q.weight.data.normal_(mean=0.0, std=scale)
    + torch.nn.init.normal_(module.q.weight, mean=0.0, std=scale)
      ...
    + def _initialize_weights(self, module, *args, **kwargs):
    +     super()._initialize_weights(module)

Safety:
    Safe where every write has a counterpart in `torch.nn.init`, which draws the same numbers and
    which the library keeps away from loaded weights. The added method overrides a private one.
"""

from collections.abc import Iterator

from autofix.codemod import Facts, Finding, add_method, safe
from autofix_codemods.transformers._modeling import models

VISIT_ALL = '''
def _initialize_weights(self, module, *args, **kwargs):
    """Calls `_init_weights` also for the modules that only hold others."""
    super()._initialize_weights(module)
'''


@models.model_rule("init-weights-skipped", __doc__, triggers=["_init_weights"])
def check(facts: Facts) -> Iterator[Finding]:
    for model in models.models_here(facts):
        function = models.method(model, "_init_weights", facts, inherited=False)
        if not function or models.is_recent(model):
            continue
        if facts.classes.member(model, "_initialize_weights"):
            continue
        from autofix_codemods.transformers._modeling import initialisers

        if write := initialisers.write_into_a_child(function):
            message = "this no longer runs for a module that has no parameter of its own"
            edits = initialisers.guarded_writes(function, models.body_of(function), facts)
            if edits is None:
                advice = "Initialise each layer when `_init_weights` is called for that layer."
                yield Finding(write, message, advice=advice)
            else:
                reason = "every module is initialised again, and loaded weights are kept"
                fix = safe(reason, *edits, add_method(model, VISIT_ALL))
                yield Finding(write, message, fix=fix)
