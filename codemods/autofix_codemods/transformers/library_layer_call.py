"""The library's layers, used as parts of another model, take and return other things.

`BertLayer`, `GPT2Block` and their kin return a tensor where they returned a tuple, so `[0]` now
drops the batch without an error. They have also lost the `head_mask` parameter, which shifts the
positional arguments after it, and `BertEncoder` no longer collects hidden states or attentions.

Example:
    - states = self.layer(states, mask)[0]
    + states = self.layer(states, mask)

Safety:
    Safe where a loop feeds the `[0]` of a BERT-like layer into the next one. Otherwise unsafe, as
    `[0]` is also how code for today's release takes the first sample. Other uses are reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Library, Site, replace, safe, unsafe
from autofix_codemods.transformers._modeling import calls, families, models, stacks

BERTS = ("Bert", "Roberta", "XLMRoberta", "Camembert", "Electra", "Ernie")
LAYERS = (
    *(f"{family}Layer" for family in (*BERTS, "ViT")),
    *(
        f"{f}{part}Layer"
        for f in ("Bart", "MBart", "Marian", "Pegasus", "Whisper")
        for part in ("Encoder", "Decoder")
    ),
    *("GPT2Block", "CLIPEncoderLayer", "LlamaDecoderLayer", "OPTDecoderLayer", "GPTNeoXLayer"),
)
STACKS = tuple(f"{family}Encoder" for family in BERTS)
COLLECTED = ("output_hidden_states", "output_attentions")


@models.model_rule("library-layer-call", __doc__, (*LAYERS, *STACKS, *stacks.WORDS))
def check(facts: Facts) -> Iterator[Finding]:
    if models.is_recent(facts.site(facts.module.tree)) or not _names_a_layer(facts):
        return
    for node in ast.walk(facts.module.tree):
        if isinstance(node, ast.Call) and (name := _layer(facts.site(node), facts)):
            yield from _check_arguments(node, name)
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            sources = facts.instances.sources(facts.site(node.value))
            names = [_layer(source, facts) for source in sources]
            if names and all(name in LAYERS for name in names) and not _is_fed_back(node, facts):
                message = f"`{names[0]}` returns a tensor, so this index picks one sample"
                is_bert = all(name.startswith(BERTS) for name in names)
                edit, needs = replace(node, node.value), f"transformers 5.{0 if is_bert else 4}"
                if node.slice.value == 0 and is_bert and stacks.feeds_next(node, sources, facts):
                    fix = safe("the next layer takes the whole batch", edit, needs=needs)
                    yield Finding(node, message, fix=fix)
                elif node.slice.value == 0:
                    fix = unsafe("the code expects the old tuple", edit, needs=needs)
                    yield Finding(node, message, fix=fix, severity="warning")
                else:
                    advice = "Get attentions and caches from the whole model, or copy the layer."
                    yield Finding(node, message, severity="warning", advice=advice)


def _names_a_layer(facts: Facts) -> bool:
    if stacks.may_be_reached(facts):
        return True
    named = (facts.library_name(n) or "" for n in models.nodes_naming((*LAYERS, *STACKS), facts))
    return any(map(families.class_name, named))


def _layer(call: Site, facts: Facts) -> str:
    if (inside := stacks.layer_of_model(call, facts)) in LAYERS:
        return inside
    if call.module.words.isdisjoint(name.encode() for name in (*LAYERS, *STACKS)):
        return ""
    found = {each.cls for each, _ in calls.called(call, facts)}
    name = (
        families.class_name(only.name)
        if len(found) == 1 and isinstance(only := found.pop(), Library)
        else ""
    )
    return name if name in (*LAYERS, *STACKS) else ""


def _is_fed_back(index: ast.Subscript, facts: Facts) -> bool:
    """As in `x = layer(x)`, which shows that the code expects a tensor."""
    values = facts.assigned_values(index.value)
    return any(
        ast.unparse(index.value) in map(ast.unparse, getattr(v, "args", ())) for v in values
    ) and not isinstance(facts.parent(index), ast.Assign)


def _check_arguments(call: ast.Call, name: str) -> Iterator[Finding]:
    if name.startswith(BERTS) and len(call.args) > 3:
        advice = "Pass everything after the attention mask by keyword, without the head mask."
        yield Finding(
            call.args[2],
            f"`{name}` has lost its third parameter, `head_mask`",
            advice=advice,
            severity="warning",
        )
    for keyword in call.keywords if name in STACKS else ():
        if keyword.arg in COLLECTED and getattr(keyword.value, "value", None) is True:
            advice = "Loop over its `layer` list, or call the whole model."
            yield Finding(keyword, f"`{name}` ignores `{keyword.arg}`", advice=advice)
