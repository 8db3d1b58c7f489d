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

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Library,
    Site,
    last_name,
    literal,
    proven,
    replace,
)

from ._gate import library_rule
from ._modeling import calls, families, models
from ._objects import receiver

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


@library_rule(
    "library-layer-call", __doc__, on=ast.Module, triggers=(*LAYERS, *STACKS, "layer", "h")
)
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    named = (facts.library_name(n) for word in (*LAYERS, *STACKS) for n in facts.occurrences(word))
    lists = (facts.site(n) for word in ("layer", "h") for n in facts.occurrences(word))
    is_concerned = any(families.class_name(name or "") for name in named) or any(
        _member_of(each, facts) for each in lists
    )
    for node in ast.walk(tree) if is_concerned and not models.is_recent(facts.file) else ():
        if isinstance(node, ast.Call) and (name := _layer(facts.site(node), facts)):
            yield from _check_arguments(node, name)
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            yield from _check_index(node, facts)


def _layer(call: Site, facts: Facts) -> str:
    """The name of the library's layer or stack that a call runs, or an empty string."""
    if not isinstance(call.node, ast.Call):
        return ""
    sources = facts.instances.sources(call.at(call.node.func))
    lists = [each for source in sources for each in facts.instances.collections(source)]
    names = {_member_of(each, facts) for each in lists} or {
        families.class_name(each.cls.name) if isinstance(each.cls, Library) else ""
        for each, _ in calls.called(call, facts)
    }
    return name if len(names) == 1 and (name := names.pop()) in (*LAYERS, *STACKS) else ""


def _member_of(layers: Site, facts: Facts) -> str:
    """The class of the layers in a library model's list, such as `bert.encoder.layer`."""
    match layers.node:
        case ast.Attribute(ast.Attribute(model, "encoder"), "layer"):
            kind, path = "Layer", ("encoder", "layer")
        case ast.Attribute(model, "h"):
            kind, path = "Block", ("h", "h")
        case _:
            return ""
    # A subclass may have put layers of its own there.
    classes = {each.cls for each in models.instances_at(layers.at(model), facts)}
    found = [families.family_of(c.name) if isinstance(c, Library) else None for c in classes]
    names = {family.name + kind if family else "" for family in found}
    if len(names) != 1 or not all(names):
        return ""
    mentions = (each for word in path for each in facts.references.named(word, layers))
    return "" if any(map(_replaces_layers, mentions)) else names.pop()


def _replaces_layers(site: Site) -> bool:
    if not isinstance(site.node, ast.Attribute) or last_name(receiver(site).node) == "self":
        return False
    match site.module.parent(site.node):
        case ast.Subscript(ctx=ast.Store()) | ast.Attribute(_, "append" | "insert" | "extend"):
            return True
    return isinstance(site.node.ctx, ast.Store)


def _check_index(index: ast.Subscript, facts: Facts) -> Iterator[Finding]:
    sources = facts.instances.sources(facts.site(index.value))
    names = [_layer(source, facts) for source in sources]
    if not names or not all(name in LAYERS for name in names):
        return
    inputs = (each for call in sources for each in vars(call.node)["args"])
    is_fed_back = ast.unparse(index.value) in map(ast.unparse, inputs)
    if is_fed_back and not isinstance(facts.parent(index), ast.Assign):
        return  # As in `x = layer(x)`, which shows that the code expects a tensor.
    message = f"`{names[0]}` returns a tensor, so this index picks one sample"
    if literal(index.slice) != 0:
        advice = "Get attentions and caches from the whole model, or copy the layer."
        yield Finding(index, message, severity="warning", advice=advice)
        return
    is_bert = all(name.startswith(BERTS) for name in names)
    expects = proven(is_bert and len(sources) == 1 and _feeds_next(index, sources[0], facts))
    edit, needs = replace(index, index.value), f"transformers 5.{0 if is_bert else 4}"
    requires = {"the code expects the old tuple": expects}
    fix = Fix("the next layer takes the whole batch", [edit], requires, needs=needs)
    yield Finding(index, message, fix=fix, severity="error" if expects.is_yes else "warning")


def _feeds_next(index: ast.Subscript, call: Site, facts: Facts) -> bool:
    """Whether a loop passes the value to its layer again, and needs no more of the old tuple."""
    match call.node:
        case ast.Call(_, [ast.Name() as first, *rest], keywords) if len(rest) < 2:
            is_plain = all(each.arg == "attention_mask" for each in keywords)
            is_only_use = facts.readers(call).items == (facts.site(index.value),)
            is_passed = facts.site(index) in facts.definitions(call.at(first))
            return is_plain and is_only_use and is_passed
    return False


def _check_arguments(call: ast.Call, name: str) -> Iterator[Finding]:
    if name.startswith(BERTS) and len(call.args) > 3:
        message = f"`{name}` has lost its third parameter, `head_mask`"
        advice = "Pass everything after the attention mask by keyword, without the head mask."
        yield Finding(call.args[2], message, severity="warning", advice=advice)
    for keyword in call.keywords if name in STACKS else ():
        if keyword.arg in COLLECTED and literal(keyword.value) is True:
            advice = "Loop over its `layer` list, or call the whole model."
            yield Finding(keyword, f"`{name}` ignores `{keyword.arg}`", advice=advice)
