"""A pretrained model has `generate` only if it also inherits `GenerationMixin`.

`generate` also hands every model a `Cache` object now, which code that indexes tuples of keys and
values cannot read. Such a model has to say that it builds its own cache. Since 5.24 the keyword
for it is `cache`, which a `forward` that takes `past_key_values` refuses or ignores.

Example:
    - class NextToken(PreTrainedModel):
    + class NextToken(PreTrainedModel, GenerationMixin):

Safety:
    Safe: the base class used to bring the mixin along. A model whose hook still takes `past=` gets
    no cache, so it gives the same tokens more slowly. A `forward` from before 3.1, which can only
    return tuples, is reported.
"""

import ast
from collections.abc import Iterator
from dataclasses import replace

from autofix.codemod import (
    UNKNOWN,
    Facts,
    Finding,
    Fix,
    Site,
    add_base,
    add_method,
    method,
    restored_definition,
)

from ._gate import library_rule
from ._modeling import configs, families, models
from ._modeling.assembly import Assembly
from ._objects import receiver

HOOK = "prepare_inputs_for_generation"


@library_rule(
    "generation-mixin",
    __doc__,
    on=(ast.ClassDef, ast.Call),
    triggers=["class", "generate"],
    breaks_in="4.52",
)
def check(node: ast.ClassDef | ast.Call, facts: Facts) -> Iterator[Finding]:
    site = facts.site(node)
    if method(node) == "generate":
        for cls, _ in facts.instances.of(receiver(site)):
            is_plain = models.is_model(cls, facts) and not models.method(cls, HOOK, facts)
            if isinstance(cls, Site) and is_plain and _lacks_mixin(cls, facts):
                yield _add_mixin(site, cls)
    elif isinstance(node, ast.ClassDef) and models.is_model(site, facts):
        for finding in _check_model(site, facts):
            generates = models.is_called(facts, "generate", by=("Seq2SeqTrainer", "pipeline"))
            if generates.is_no and models.is_handed_out(site, facts):
                generates = UNKNOWN
            yield replace(finding, when={"the project calls the model's `generate`": generates})


def _check_model(model: Site, facts: Facts) -> Iterator[Finding]:
    if not (hook := models.method(model, HOOK, facts)):
        yield from _check_cache_keyword(model, facts)
        return
    ancestors = (each for each in facts.classes.own(model)[1:] if models.is_model(each, facts))
    above = [each for each in ancestors if models.method(each, HOOK, facts)]
    if _lacks_mixin(model, facts) and not any(map(_hands_mixin_on, above)):
        yield _add_mixin(models.header(model), model)
    if above or models.is_recent(model):
        return
    yield from _check_old_protocol(model, hook, facts)
    if facts.classes.member(model, "_supports_default_dynamic_cache"):
        return
    source = restored_definition(__file__, "model_methods._supports_default_dynamic_cache").source
    if _keeps_tuples(model, hook, facts):
        edit = add_method(model, source)
        fix = Fix(
            "the model gets back the tuples that it returned, as before", [edit], either_way=True
        )
        message = "`generate` passes a `Cache` object, and this model expects tuples"
        yield Finding(models.header(hook), message, fix=fix, breaks_in="transformers 5.0")
    elif not hook.module.occurrences("past_key_values") and _has_no_layers(model, facts):
        source = source.replace("its keys and values in tuples", "no keys and values")
        fix = Fix("the model never took a cache", [add_method(model, source)], either_way=True)
        message = "`generate` builds a cache from `num_hidden_layers`, which the config lacks"
        yield Finding(models.header(hook), message, fix=fix, breaks_in="transformers 4.56")


def _check_cache_keyword(model: Site, facts: Facts) -> Iterator[Finding]:
    forward = models.method(model, "forward", facts, inherited=False)
    taken = {each.arg for each in models.parameters(forward)}
    if forward and taken & {"past_key_values", "cache"} == {"past_key_values"}:
        source = restored_definition(__file__, f"model_methods.{HOOK}").source
        fix = Fix("`forward` gets the same cache", [add_method(model, source)], either_way=True)
        message = "`generate` passes the cache as `cache`, and this takes `past_key_values`"
        finding = Finding(models.header(forward), message, fix=fix, breaks_in="transformers 5.24")
        yield from [finding] * _has_mixin(model, facts)


def _check_old_protocol(model: Site, hook: Site, facts: Facts) -> Iterator[Finding]:
    """A hook that takes `past` may be as old as the tuples that `generate` once read."""
    forward = models.method(model, "forward", facts)
    is_old = any(each.arg == "past" for each in models.parameters(hook))
    if not (is_old and forward) or facts.classes.member(model, "generate"):
        return
    if not (vars(forward.node)["args"].kwarg or forward.module.occurrences("return_dict")):
        message = "`generate` needs a `forward` that takes `return_dict` and returns a mapping"
        advice = "Return a `ModelOutput` with `logits`, or generate with the library's own model."
        yield Finding(models.header(forward), message, advice=advice, breaks_in="transformers 3.1")
        return
    has_beams = facts.references.is_named("num_beams") or models.is_handed_out(model, facts)
    reorders = facts.classes.member(model, "_reorder_cache")
    if has_beams and not reorders and _keeps_tuples(model, hook, facts):
        source = restored_definition(__file__, "model_methods._reorder_cache").source
        fix = Fix(
            "the added code does what the base class did",
            [add_method(model, source)],
            either_way=True,
        )
        message = "beam search needs `_reorder_cache`, which the base class no longer has"
        yield Finding(models.header(hook), message, fix=fix, breaks_in="transformers 4.3")


def _add_mixin(at: Site, model: Site) -> Finding:
    edit = add_base(model, "transformers.GenerationMixin")
    fix = Fix(
        "`GenerationMixin` holds the `generate` that the model used to inherit",
        [edit],
        either_way=True,
        needs="transformers 4.25",
    )
    return Finding(at, f"`{models.name_of(model)}` no longer inherits `generate`", fix=fix)


def _lacks_mixin(model: Site, facts: Facts) -> bool:
    own = facts.classes.member(model, "generate")
    needs_base = not own or own.module.occurrences("super", own.node)
    return bool(needs_base) and not _has_mixin(model, facts)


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


def _keeps_tuples(model: Site, hook: Site, facts: Facts) -> bool:
    """Whether the layers are the file's own, and it knows nothing of cache objects."""
    knows_caches = facts.occurrences("Cache") or facts.occurrences("DynamicCache")
    if knows_caches or not hook.module.occurrences("past_key_values", hook.node):
        return False
    root = Assembly.of(model, facts).root
    inside = (slots[-1].part for _, slots in root.walk())
    return not any(part.is_model and part.is_open for part in (root, *inside))


def _has_no_layers(model: Site, facts: Facts) -> bool:
    """Whether the model has a config of its own, which does not say how many layers there are."""
    found = configs.config_of_model(model, facts)
    own = [c for c in found if isinstance(c, Site) and not models.family_of(c, facts)]
    places = (at for c in own for at in (*facts.classes.own(c), *facts.references.to(c)))
    is_told = any(at.module.occurrences("num_hidden_layers") for at in places)
    return 0 < len(own) == len(found) and not is_told
