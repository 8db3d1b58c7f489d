"""`PreTrainedModel` has lost its mask helpers, head pruning and some other methods.

`get_head_mask`, `get_extended_attention_mask`, `invert_attention_mask` and `_tie_or_clone_weights`
are restored once, on the project's class that stands next to the library. For a model of the
library's own they become functions. `prune_heads` is restored where the project has `_prune_heads`.

Example:
      class BertPreTrainedModel(PreTrainedModel):
    +     def get_head_mask(self, head_mask, num_hidden_layers, is_attention_chunked=False):
    +         ...

Safety:
    Safe. Masked scores get -10000, as up to 4.20, if the call passes the device that those releases
    needed, and else the lowest number of the dtype. The two differ only for a fully masked row.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Definition,
    Edit,
    Facts,
    Finding,
    Fix,
    Library,
    Site,
    add_method,
    change_call,
    is_super,
    method,
    proven,
    restored_definition,
)

from ._gate import library_rule
from ._modeling import families, models
from ._objects import Class, receiver

METHODS = """
    get_head_mask _convert_head_mask_to_5d get_extended_attention_mask invert_attention_mask
    create_extended_attention_mask_for_decoder _tie_or_clone_weights prune_heads
""".split()
WITHOUT_SUCCESSOR = {
    "prune_heads": "Head pruning is removed; use a forward hook, or a copy of the model's code.",
    "_prune_heads": "Head pruning is removed; use a forward hook, or a copy of the model's code.",
    "_tie_encoder_decoder_weights": "Name the pairs in `_tied_weights_keys`.",
    "parallelize": "Pass `device_map` to `from_pretrained`.",
    "deparallelize": "Move the model with `.to()`.",
    "estimate_tokens": "Count the elements of `input_ids`.",
    "floating_point_ops": "It was 6 * tokens * `num_parameters(exclude_embeddings=True)`.",
    "to_bettertransformer": 'Pass `attn_implementation="sdpa"` to `from_pretrained`.',
    "greedy_search": "Call `generate`.",
    "beam_search": "Call `generate` with `num_beams`.",
    "beam_sample": "Call `generate` with `num_beams` and `do_sample=True`.",
    "group_beam_search": "Call `generate` with `num_beam_groups`.",
}
NAMES = (*METHODS, *WITHOUT_SUCCESSOR)
# These outlived 5.0.
LATER = ("get_extended_attention_mask", "invert_attention_mask")


@library_rule("removed-model-method", __doc__, on=ast.Call, triggers=NAMES)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name, model = method(call), receiver(facts.site(call))
    if name not in NAMES:
        return
    if is_inherited := is_super(model.node):
        classes = facts.instances.classes_named(model)
    else:
        classes = list(dict.fromkeys(each.cls for each in models.instances_at(model, facts)))
    if not classes or not all(_lacks(each, name, is_inherited, facts) for each in classes):
        return
    edits = _restore(call, classes, facts)
    is_patched = facts.references.attributes(name, ast.Store, facts.file).items
    when = {
        "the code does not first test whether the attribute exists": ~facts.is_guarded(
            call, names=[name]
        ),
        "the project does not define the name itself": proven(not is_patched),
    }
    yield Finding(
        call.func,
        f"models no longer have `{name}`",
        fix=Fix("the added method does what the library's did", edits) if edits else None,
        advice="" if edits else WITHOUT_SUCCESSOR[name],
        breaks_in="transformers 5.1" if name in LATER else None,
        when=when,
    )


def _lacks(cls: Class, name: str, is_inherited: bool, facts: Facts) -> bool:
    if isinstance(cls, Library):
        return families.is_model(cls.name)
    if facts.classes.member(cls, name, after=cls if is_inherited else None):
        return False
    bases = facts.classes.library_bases(cls)
    has_mixin = any(families.class_name(base) == "ModuleUtilsMixin" for base in bases)
    are_known = all(base.startswith(("transformers.", "torch.")) for base in bases)
    return are_known and (has_mixin or models.is_model(cls, facts))


def _restore(call: ast.Call, classes: list[Class], facts: Facts) -> list[Edit]:
    assert isinstance(call.func, ast.Attribute)
    name, model = call.func.attr, call.func.value
    own = [cls for cls in classes if isinstance(cls, Site)]
    can_prune = own == classes and not any(models.library_model(cls, facts) for cls in own)
    if name not in METHODS or (name == "prune_heads" and not can_prune):
        return []
    source = restored_definition(__file__, f"model_methods.{name}").source
    if name == "get_extended_attention_mask":
        others = [vars(each.node) for each in facts.references.method_calls(name, facts.file)]
        is_old = all(len(each["args"]) + len(each["keywords"]) > 2 for each in others)
        source = source if is_old else source.replace("-10000.0", "torch.finfo(dtype).min")
    if own == classes and not is_super(model):
        roots = dict.fromkeys(models.root_of(cls, facts) for cls in own)
        return [add_method(root, source, ["torch"]) for root in roots]
    function = Definition(name, source.replace("self", "model"), ["torch"] * ("torch." in source))
    return [change_call(call, callee=function, prepend=["self" if is_super(model) else model])]
