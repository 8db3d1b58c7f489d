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

from autofix.codemod import (
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    add_block_after,
    change_call,
    method,
)

from ._gate import library_rule
from ._modeling import models
from ._modeling.assembly import Assembly
from ._objects import receiver

BOOKKEEPING = """\
# `from_pretrained` needs this call, which must not draw the weights again.
with no_init_weights():
    self.post_init()"""
IMPORTS = ["transformers.initialization.no_init_weights"]


@library_rule(
    "model-post-init", __doc__, on=(ast.ClassDef, ast.Call), triggers=["class", "init_weights"]
)
def check(node: ast.ClassDef | ast.Call, facts: Facts) -> Iterator[Finding]:
    site = facts.site(node)
    if isinstance(node, ast.ClassDef):
        yield from _check_model(site, facts) if models.is_model(site, facts) else ()
    elif method(node) == "init_weights" and not node.args:
        found = [each.cls for each in facts.instances.of(receiver(site))]
        if found and all(isinstance(c, Site) and _is_never_set_up(c, facts) for c in found):
            yield _rename(node, YES)


def _check_model(model: Site, facts: Facts) -> Iterator[Finding]:
    constructor = models.method(model, "__init__", facts, inherited=False)
    if not constructor or _is_set_up(model, facts):
        return
    own = models.method(model, "init_weights", facts)
    if calls := [c for c in models.own_calls(constructor, "init_weights") if not c.args]:
        is_librarys = not own or models.own_calls(own, "init_weights")
        raises = YES if is_librarys else models.is_loaded(model, facts)
        yield from (_rename(call, raises) for call in calls)
    elif not (loaded := models.is_loaded(model, facts)).is_no and not _is_left_to_others(
        model, facts
    ):
        fix = None if own else _add_call(constructor)
        message = "`from_pretrained` raises, because the constructor does not call `post_init`"
        advice = "" if fix else "End it with `self.post_init()`, which calls `self.init_weights()`."
        when = {models.LOADED: loaded}
        yield Finding(models.header(constructor), message, fix=fix, advice=advice, when=when)


def _rename(call: ast.Call, raises: Answer) -> Finding:
    assert isinstance(call.func, ast.Attribute)
    edit = change_call(call, callee=Code("$model.post_init", model=call.func.value))
    reason = "`post_init` calls `init_weights`"
    fix = Fix(reason, [edit], either_way=True, needs="transformers 4.13")
    when = {"the library ties or loads the model": raises}
    return Finding(call, "the model is not set up without `post_init`", fix=fix, when=when)


def _is_never_set_up(model: Site, facts: Facts) -> bool:
    if not models.is_model(model, facts) or facts.classes.member(model, "init_weights"):
        return False
    kin = [model, *facts.classes.subclasses(model)]
    return not any(_is_set_up(c, facts) or _initialises(c, facts) for c in kin)


def _initialises(model: Site, facts: Facts) -> bool:
    constructors = (models.method(c, "__init__", facts, False) for c in facts.classes.own(model))
    return any(models.own_calls(each, "init_weights") for each in constructors)


def _is_set_up(model: Site, facts: Facts) -> bool:
    return bool(models.library_model(model, facts)) or any(
        owner.module.occurrences(word, owner.node)
        for owner in facts.classes.own(model)
        for word in ("post_init", "all_tied_weights_keys")
    )


def _is_left_to_others(model: Site, facts: Facts) -> bool:
    """Whether some code that the constructor runs gets the call, or the subclasses do."""
    if _initialises(model, facts) or Assembly.of(model, facts).is_set_up:
        return True
    heirs = facts.classes.subclasses(model).items
    all_build = all(models.method(c, "__init__", facts, inherited=False) for c in heirs)
    return bool(heirs) and all_build and not models.loading_call(model, facts, heirs=False)


def _add_call(constructor: Site) -> Fix | None:
    match constructor.node:
        case ast.FunctionDef(_, ast.arguments(args=[ast.arg("self"), *_]), [*_, last]):
            if not any(isinstance(each, ast.Return) for each in models.body_of(constructor)):
                edit = add_block_after(constructor.at(last), BOOKKEEPING, IMPORTS)
                reason = "no weight is initialised again"
                return Fix(reason, [edit], either_way=True, needs="transformers 5.0")
    return None
