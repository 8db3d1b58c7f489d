"""A pretrained model has `generate` only if it also inherits `GenerationMixin`.

`generate` also hands every model a `Cache` object now, which code that indexes tuples of keys and
values cannot read. Such a model has to say that it builds its own cache.

Example:
    - class NextToken(PreTrainedModel):
    + class NextToken(PreTrainedModel, GenerationMixin):

Safety:
    Safe: the base class used to bring the mixin along. A model whose hook still takes `past=` gets
    no cache, so it gives the same tokens more slowly.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Site, add_base, add_method, safe
from autofix_codemods.transformers._modeling import configs, families, models

HOOK = "prepare_inputs_for_generation"
OWN_CACHE = '''
@classmethod
def _supports_default_dynamic_cache(cls):
    """This model keeps its keys and values in tuples."""
    return False
'''
NO_CACHE = OWN_CACHE.replace("its keys and values in tuples", "no keys and values")


@models.model_rule("generation-mixin", __doc__, ["class", "generate"], "transformers 4.50")
def check(facts: Facts) -> Iterator[Finding]:
    for model in models.models_here(facts):
        hook = models.method(model, HOOK, facts)
        if not hook or not _may_generate(model, facts):
            continue
        above = [
            c
            for c in facts.classes.own(model)[1:]
            if models.is_model(c, facts) and models.method(c, HOOK, facts)
        ]
        if _lacks_mixin(model, facts) and not any(map(_hands_mixin_on, above)):
            yield _add_mixin(models.header(model), model)
        if not above and _keeps_tuples(model, hook, facts):
            fix = safe("it gets the tuples that it returned", add_method(model, OWN_CACHE))
            message = "`generate` passes a `Cache` object, and this model expects tuples"
            yield Finding(models.header(hook), message, fix=fix, breaks_in="transformers 5.0")
        elif not above and _has_no_layers(model, hook, facts):
            fix = safe("it never took a cache", add_method(model, NO_CACHE))
            message = "`generate` builds a cache from `num_hidden_layers`, which the config lacks"
            yield Finding(models.header(hook), message, fix=fix, breaks_in="transformers 4.56")
    for node in models.nodes_naming(["generate"], facts):
        match node:
            case ast.Call(ast.Attribute(receiver, "generate")):
                for cls, _ in facts.instances.of(facts.site(receiver)):
                    if not isinstance(cls, Site) or models.method(cls, HOOK, facts):
                        continue
                    if models.is_model(cls, facts) and _lacks_mixin(cls, facts):
                        yield _add_mixin(facts.site(node), cls)


def _add_mixin(at: Site, model: Site) -> Finding:
    edit = add_base(model, "transformers.GenerationMixin")
    fix = safe("it is the same `generate`", edit, needs="transformers 4.25")
    return Finding(at, f"`{models.name_of(model)}` has no `generate`", fix=fix)


def _lacks_mixin(model: Site, facts: Facts) -> bool:
    own = facts.classes.member(model, "generate")
    calls_base = own and "super(" in own.module.source.segment(own.node)
    return not _has_mixin(model, facts) and (not own or bool(calls_base))


def _has_mixin(model: Site, facts: Facts) -> bool:
    return any(
        _hands_mixin_on(base) and _has_mixin(base, facts)
        if isinstance(base, Site)
        else base is not None and families.generates(base.name)
        for base in facts.classes.bases(model)
    )


def _hands_mixin_on(base: Site) -> bool:
    """The library does not look for the mixin behind a base with this in its name."""
    return "PreTrainedModel" not in models.name_of(base)


def _may_generate(model: Site, facts: Facts) -> bool:
    is_called = any(models.project_calls("generate", facts))
    by_others = any(map(facts.project.mentioning, ("Seq2SeqTrainer", "pipeline")))
    return is_called or by_others or models.is_handed_out(model, facts)


def _keeps_tuples(model: Site, hook: Site, facts: Facts) -> bool:
    """The layers are the file's own, and it knows nothing of cache objects."""
    words = model.module.words
    if models.library_model(model, facts) or not words.isdisjoint((b"Cache", b"DynamicCache")):
        return False
    if facts.classes.member(model, "_supports_default_dynamic_cache") or models.is_recent(model):
        return False
    if "past_key_values" not in hook.module.source.segment(hook.node):
        return False
    from autofix_codemods.transformers._modeling.assembly import Assembly

    inside = (slots[-1].part for _, slots in Assembly(model, facts).root.walk())
    return not any(part.is_model and part.is_open for part in inside)


def _has_no_layers(model: Site, hook: Site, facts: Facts) -> bool:
    """A model without a cache, whose own config does not say how many layers it has."""
    if b"past_key_values" in hook.module.words or models.is_recent(model):
        return False
    if facts.classes.member(model, "_supports_default_dynamic_cache"):
        return False
    found = configs.config_of_model(model, facts)
    own = [c for c in found if isinstance(c, Site) and not models.family_of(c, facts)]
    places = (at for c in own for at in (*facts.classes.own(c), *facts.references.to(c)))
    is_told = any(b"num_hidden_layers" in at.module.words for at in places)
    return 0 < len(own) == len(found) and not is_told
