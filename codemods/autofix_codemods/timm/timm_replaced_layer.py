"""Assigning to `vision_transformer.PatchEmbed` no longer changes the models that timm builds.

Since timm 0.4.9 the class is the default of the parameter `embed_layer`, so a model silently gets
timm's own layer.

Example:
      timm.models.vision_transformer.PatchEmbed = Patches
    - model = timm.create_model("deit_tiny_patch16_224")
    + model = timm.create_model("deit_tiny_patch16_224", embed_layer=as_embed_layer(Patches))

Safety:
    Safe if the assignment always comes first, and `--from` or a pin names a timm before 0.4.9.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    change_call,
    literal,
    proven,
    restored_definition,
    rule,
)

from ._transformers import is_transformer

REPLACED = "timm.models.vision_transformer.PatchEmbed"
CHANGED_IN = (0, 4, 9)


@rule(
    "timm-replaced-layer",
    group="timm",
    on=ast.Call,
    triggers=["create_model", "VisionTransformer"],
    breaks_in="timm 0.5",
    needs_word="timm",
    is_silent=True,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    callee, keywords = facts.callee(call), {each.arg: each.value for each in call.keywords}
    is_factory = callee in ("timm.create_model", "timm.models.create_model")
    if not (is_factory or is_transformer(callee)) or "embed_layer" in keywords:
        return
    named = keywords.get("model_name") or next(iter(call.args), None)
    name = literal(facts.origin(named)) if is_factory and named else ...
    if isinstance(name, str) and not (name.startswith(("vit_", "deit_")) and "_patch" in name):
        return
    patches, pinned = facts.references.patches(REPLACED, facts.site(call)), facts.pinned("timm")
    if not patches.items or (pinned and pinned >= CHANGED_IN):
        return
    is_known = isinstance(name, str) or not is_factory
    fix = None
    if (
        is_known
        and len(patches.items) == 1
        and (layer := _set_before(patches.items[0], call, facts))
    ):
        adapter = restored_definition(__file__, "helpers.as_embed_layer")
        edit = change_call(call, add={"embed_layer": Code("$f($layer)", f=adapter, layer=layer)})
        is_old = proven(bool(pinned) or facts.predates("timm 0.4").is_yes)
        claims = {"the code ran on a timm before 0.4.9": is_old}
        fix = Fix("the model gets the project's layer, as before", [edit], claims, needs="timm 0.9")
    yield Finding(
        call,
        "this model no longer uses the class that the project puts in place of `PatchEmbed`",
        [Note(patches.items[0], "the project replaces the class here")],
        fix,
        advice="" if fix else "Pass the class as `embed_layer`, and let it take more keywords.",
        when={"the model is a vision transformer": proven(is_known)},
        changed_in="timm 0.5",
        is_drastic=True,
    )


def _set_before(patch: Site, call: ast.Call, facts: Facts) -> ast.expr | None:
    """The name of the new class, if the assignment stands above the call in a block around it."""
    match patch.module.parent(patch.node):
        case ast.Assign(_, ast.Name() as layer) as statement if patch.module is facts.module:
            around = {call, *facts.ancestors(call)}
            block = facts.module.block(statement)
            is_first = not around.isdisjoint(block[block.index(statement) + 1 :])
            return layer if is_first and isinstance(facts.resolve(layer), Site) else None
    return None
