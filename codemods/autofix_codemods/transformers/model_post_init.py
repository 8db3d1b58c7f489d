"""The constructor of a pretrained model has to call `post_init`.

It collects the tied weights and then calls `init_weights`. Without it, `init_weights` and
`from_pretrained` raise an AttributeError about `all_tied_weights_keys`.

Example:
    - self.init_weights()
    + self.post_init()

Safety:
    Safe: the weights are initialised at the same place. A constructor that called neither method
    is edited only if the class may be loaded, and gets the call under `no_init_weights`, so its
    layers keep the values that they were built with.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Site, add_block_after, change_call, safe
from autofix_codemods.transformers._modeling import models

BOOKKEEPING = "with no_init_weights():\n    self.post_init()"
IMPORTS = ["transformers.initialization.no_init_weights"]


@models.model_rule("model-post-init", __doc__, triggers=["class"])
def check(facts: Facts) -> Iterator[Finding]:
    for model in models.models_here(facts):
        constructor = models.method(model, "__init__", facts, inherited=False)
        if not constructor or _is_set_up(model, facts):
            continue
        own = models.method(model, "init_weights", facts)
        calls = [c for c in models.own_calls(constructor, "init_weights") if not c.args]
        if calls and (
            not own or models.own_calls(own, "init_weights") or models.may_be_loaded(model, facts)
        ):
            assert isinstance(calls[0].func, ast.Attribute)
            callee = Code("$model.post_init", model=calls[0].func.value)
            edit = change_call(calls[0], callee=callee)
            fix = safe("`post_init` calls `init_weights`", edit, needs="transformers 4.13")
            yield Finding(calls[0], "the model is not set up without `post_init`", fix=fix)
        elif (
            not calls
            and not _is_left_to_others(model, facts)
            and models.may_be_loaded(model, facts)
        ):
            yield _add_call(constructor, has_own=own is not None)


def _is_set_up(model: Site, facts: Facts) -> bool:
    if models.library_model(model, facts) or facts.classes.member(model, "post_init"):
        return True
    for owner in facts.classes.own(model):
        for word in ("post_init", "all_tied_weights_keys"):
            nodes = owner.module.nodes_on(owner.module.lines_naming(word), owner.node)
            if any(word in (getattr(node, "attr", ""), getattr(node, "id", "")) for node in nodes):
                return True
    return False


def _is_left_to_others(model: Site, facts: Facts) -> bool:
    """An ancestor's constructor gets the call, or those of the subclasses do."""
    constructors = (models.method(c, "__init__", facts, False) for c in facts.classes.own(model))
    if any(models.own_calls(each, "init_weights") for each in constructors):
        return True
    heirs = facts.classes.subclasses(model)
    all_build = all(models.method(c, "__init__", facts, inherited=False) for c in heirs)
    return bool(heirs) and all_build and not models.loading_call(model, facts, heirs=False)


def _add_call(constructor: Site, has_own: bool) -> Finding:
    assert isinstance(constructor.node, ast.FunctionDef)
    message = "`from_pretrained` raises, because the constructor does not call `post_init`"
    returns = any(isinstance(each, ast.Return) for each in models.body_of(constructor))
    if has_own or returns or constructor.node.args.args[0].arg != "self":
        advice = "End it with `self.post_init()`, which calls `self.init_weights()`."
        return Finding(models.header(constructor), message, advice=advice)
    edit = add_block_after(constructor.at(constructor.node.body[-1]), BOOKKEEPING, IMPORTS)
    fix = safe("no weight is initialised again", edit, needs="transformers 5.0")
    return Finding(models.header(constructor), message, fix=fix)
