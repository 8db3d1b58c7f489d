"""torch's transformer stacks pass `is_causal` to their layers.

A custom layer in `nn.TransformerEncoder` or `nn.TransformerDecoder` must accept the new keywords,
and so must an override of `_sa_block` or `_mha_block`. The stacks also read
`layer.self_attn.batch_first`.

Example:
    - def forward(self, src, src_mask=None, src_key_padding_mask=None):
    + def forward(self, src, src_mask=None, src_key_padding_mask=None, is_causal=False):

Safety:
    Safe: the flag is only a hint about the mask, which the layer still gets.
"""

import ast
from collections.abc import Iterator, Sequence

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Library,
    Note,
    Site,
    change_function,
    library_call,
    own_method,
    proven,
    provider,
    rule,
)

STACKS = {
    "TransformerEncoder": ("encoder_layer", ["is_causal"]),
    "TransformerDecoder": ("decoder_layer", ["tgt_is_causal", "memory_is_causal"]),
}
LAYERS = ("TransformerEncoderLayer", "TransformerDecoderLayer")


@rule(
    "transformer-is-causal",
    group="torch",
    on=(ast.Call, ast.ClassDef),
    triggers=(*STACKS, "_sa_block", "_mha_block"),
    breaks_in="torch 2.0",
)
def check(node: ast.Call | ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    if isinstance(node, ast.ClassDef):
        yield from _check_blocks(node, facts)
        return
    use = library_call(facts.site(node), lambda name: name.startswith("torch.nn."), facts)
    if not use or (name := use.name.rpartition(".")[2]) not in STACKS:
        return
    parameter, keywords = STACKS[name]
    given = use.bind(f"{parameter}, *args, **kwargs")
    found = facts.value(given[parameter]).possibilities if given and parameter in given else ()
    layers = {each.made_at for each in found if each.kind == "instance" and each.made_at}
    for layer in sorted(layers, key=lambda each: each.order):
        forward = provider(layer, "forward", facts)
        if isinstance(forward, Site) and isinstance(forward.node, ast.FunctionDef):
            yield from _accept(forward, keywords, [Note(node, f"`{name}` calls the layer")])
        is_own = provider(layer, "self_attn", facts) == Library("torch.nn.Module")
        if is_own and not any(
            each.module.occurrences("self_attn", each.node) for each in facts.classes.own(layer)
        ):
            advice = (
                "Give the layer a `self_attn` attribute whose `batch_first` says which axis is the "
                "batch, or loop over the layers yourself."
            )
            yield Finding(node, f"`{name}` reads `self_attn`, which the layer lacks", advice=advice)


def _check_blocks(definition: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    forward = provider(facts.site(definition), "forward", facts)
    if (
        isinstance(forward, Library)
        and forward.name.startswith("torch.nn.")
        and forward.name.endswith(LAYERS)
    ):
        for name in ("_sa_block", "_mha_block"):
            if block := own_method(facts.site(definition), name):
                yield from _accept(facts.site(block), ["is_causal"], [])


def _accept(method: Site, keywords: Sequence[str], notes: list[Note]) -> Iterator[Finding]:
    function = method.node
    assert isinstance(function, ast.FunctionDef)
    taken = [each.arg for each in (*function.args.args, *function.args.kwonlyargs)]
    missing = [keyword for keyword in keywords if keyword not in taken]
    if missing and not function.args.kwarg:
        edit = change_function(function, trailing=dict.fromkeys(missing, "False"))
        named = (node for name in missing for node in method.module.occurrences(name, function))
        is_free = proven(not any(isinstance(node, ast.Name) for node in named))
        requires = {"the new parameter hides no other variable": is_free}
        fix = Fix(
            "the new parameter is only a hint about the mask, which the layer can ignore",
            [edit.inside(method.module)],
            requires,
        )
        message = f"`{function.name}` must accept `{missing[0]}`"
        yield Finding(method.at(next(iter(function.args.args), function)), message, notes, fix)
