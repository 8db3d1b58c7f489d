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
    Answer,
    Facts,
    Finding,
    Fix,
    Library,
    Site,
    any_of,
    known,
    last_name,
    literal,
    proven,
    replace,
)

from ._gate import library_rule
from ._modeling import calls, families, models
from ._modeling.families import BERTS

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
    "library-layer-call",
    __doc__,
    on=ast.Module,
    triggers=(*LAYERS, *STACKS, "layer", "h"),
    is_silent=True,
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
    names = {_member_of(each, facts) for each in _lists(call, facts)} or {
        families.class_name(each.cls.name) if isinstance(each.cls, Library) else ""
        for each, _ in calls.called(call, facts)
    }
    return name if len(names) == 1 and (name := names.pop()) in (*LAYERS, *STACKS) else ""


def _lists(call: Site, facts: Facts) -> list[Site]:
    """The lists from which the code takes what it calls."""
    callee = [call.at(call.node.func)] if isinstance(call.node, ast.Call) else []
    sources = (source for each in callee for source in facts.instances.sources(each))
    return [each for source in sources for each in facts.instances.collections(source)]


def _member_of(layers: Site, facts: Facts) -> str:
    """The class of the layers in a library model's list, such as `bert.encoder.layer`."""
    match layers.node:
        case ast.Attribute(ast.Attribute(model, "encoder"), "layer"):
            kind = "Layer"
        case ast.Attribute(model, "h"):
            kind = "Block"
        case _:
            return ""
    # A subclass may have put layers of its own there.
    classes = {each.cls for each in models.instances_at(layers.at(model), facts)}
    found = [families.family_of(c.name) if isinstance(c, Library) else None for c in classes]
    names = {family.name + kind if family else "" for family in found}
    is_known = len(names) == 1 and all(names)
    return names.pop() if is_known and not _is_refilled(layers, facts).is_yes else ""


def _is_refilled(layers: Site, facts: Facts) -> Answer:
    """Whether the project puts other layers into some list of that name."""
    name, references = last_name(layers.node), facts.references
    reads = references.attributes(name, ast.Load, layers, of_self=False)
    is_item_set = reads.any(lambda read: known(_is_item_set(read)))
    words = (name, "encoder") if name == "layer" else (name,)
    return is_item_set | any_of(references.is_changed_from_outside(it, layers) for it in words)


def _is_item_set(read: Site) -> bool:
    item = read.module.parent(read.node)
    return isinstance(item, ast.Subscript) and isinstance(item.ctx, ast.Store)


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
    lists = (it for call in sources for it in _lists(call, facts) if _member_of(it, facts))
    requires = {
        "the code expects the tuple that the layer used to return": expects,
        "the list holds only the library's layers": ~any_of(
            _is_refilled(each, facts) for each in lists
        ),
    }
    fix = Fix("the next layer gets the whole batch again", [edit], requires, needs=needs)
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
