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


@models.model_rule("model-post-init", __doc__, triggers=["class", "init_weights"])
def check(facts: Facts) -> Iterator[Finding]:
    for model in models.models_here(facts):
        constructor = models.method(model, "__init__", facts, inherited=False)
        if not constructor or _is_set_up(model, facts):
            continue
        own = models.method(model, "init_weights", facts)
        if calls := [c for c in models.own_calls(constructor, "init_weights") if not c.args]:
            if (
                not own
                or models.own_calls(own, "init_weights")
                or models.may_be_loaded(model, facts)
            ):
                yield from map(_rename, calls)
        elif models.may_be_loaded(model, facts) and not _is_left_to_others(model, facts):
            yield _add_call(constructor, has_own=own is not None)
    for node in models.nodes_naming(["init_weights"], facts):
        match node:
            case ast.Call(ast.Attribute(receiver, "init_weights"), []):
                found = [each.cls for each in facts.instances.of(facts.site(receiver))]
                if found and all(isinstance(c, Site) and _is_never_set_up(c, facts) for c in found):
                    yield _rename(node)


def _rename(call: ast.Call) -> Finding:
    assert isinstance(call.func, ast.Attribute)
    edit = change_call(call, callee=Code("$model.post_init", model=call.func.value))
    fix = safe("`post_init` calls `init_weights`", edit, needs="transformers 4.13")
    return Finding(call, "the model is not set up without `post_init`", fix=fix)


def _is_never_set_up(model: Site, facts: Facts) -> bool:
    if not models.is_model(model, facts) or facts.classes.member(model, "init_weights"):
        return False
    kin = [model, *facts.classes.subclasses(model)]
    return not any(_is_set_up(c, facts) or _initialises(c, facts) for c in kin)


def _initialises(model: Site, facts: Facts) -> bool:
    constructors = (models.method(c, "__init__", facts, False) for c in facts.classes.own(model))
    return any(models.own_calls(each, "init_weights") for each in constructors)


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
    """Some code that the constructor runs gets the call, or the subclasses do."""
    from autofix_codemods.transformers._modeling.assembly import Assembly

    if _initialises(model, facts) or Assembly(model, facts).is_set_up:
        return True
    heirs = facts.classes.subclasses(model).items
    all_build = all(models.method(c, "__init__", facts, inherited=False) for c in heirs)
    return bool(heirs) and all_build and not models.loading_call(model, facts, heirs=False)


def _add_call(constructor: Site, has_own: bool) -> Finding:
    assert isinstance(constructor.node, ast.FunctionDef)
    message = "`from_pretrained` raises, because the constructor does not call `post_init`"
    returns = any(isinstance(each, ast.Return) for each in models.body_of(constructor))
    has_self = any(each.arg == "self" for each in constructor.node.args.args[:1])
    if has_own or returns or not has_self:
        advice = "End it with `self.post_init()`, which calls `self.init_weights()`."
        return Finding(models.header(constructor), message, advice=advice)
    edit = add_block_after(constructor.at(constructor.node.body[-1]), BOOKKEEPING, IMPORTS)
    fix = safe("no weight is initialised again", edit, needs="transformers 5.0")
    return Finding(models.header(constructor), message, fix=fix)
