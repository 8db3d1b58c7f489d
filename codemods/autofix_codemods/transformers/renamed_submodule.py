"""ViT and its kin have new names for their layers, and CLIP's towers have lost a level.

`encoder.layer` is `layers`, `attention.attention.query` is `attention.q_proj`, and a
`CLIPTextModel` no longer has a `text_model` inside. Checkpoints are converted as they load, but
code that reaches into the model raises an AttributeError.

Example:
    - for layer in model.vit.encoder.layer[:4]:
    + for layer in model.vit.layers[:4]:

Safety:
    Safe where the source shows the model's class. A module that has no counterpart is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Site, replace

from ._gate import library_rule
from ._modeling import renames
from ._modeling.renames import Layout
from ._modeling.stock import base_layout, layer_layout

FIRST_WORDS = ("encoder", "vision_model", "text_model", "attention", "intermediate", "output")
# These see the same parameters in a list of layers as in the encoder that held only that list.
_ON_PARAMETERS = ("parameters", "requires_grad_", "train", "eval")


@library_rule("renamed-submodule", __doc__, on=ast.Attribute, triggers=FIRST_WORDS, breaks_in="5.6")
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    if node.attr not in FIRST_WORDS or not facts.references.is_named(*renames.CLASSES):
        return
    owner = facts.site(node.value)
    if layout := base_layout(owner, facts):
        yield from _check_path(owner, layout, layout.in_model, facts)
    elif layout := layer_layout(owner, facts):
        yield from _check_path(owner, layout, layout.in_layer, facts)


def _check_path(
    owner: Site, layout: Layout, moved: dict[str, str], facts: Facts
) -> Iterator[Finding]:
    chain = _attributes_on(owner.node, facts)
    words, since = [each.attr for each in chain], f"transformers {layout.since}"
    if words[0] == "encoder" and words[1:2] and words[1] in _ON_PARAMETERS and moved:
        moved = {"encoder": moved["encoder.layer"]} if "encoder.layer" in moved else moved
    when = {"the code has no fallback": ~facts.is_guarded(chain[0], errors=["AttributeError"])}
    for old, new in moved.items():
        if words[: len(path := old.split("."))] == path:
            last = chain[len(path) - 1]
            when["the code does not ask for it first"] = ~facts.is_guarded(last, names=path)
            edit = replace(last, Code(f"$owner.{new}".rstrip("."), owner=chain[0].value))
            is_possible = bool(new) or isinstance(last.ctx, ast.Load)
            fix = Fix("the module is the same", [edit], needs=since) if is_possible else None
            message = f"`{old}` is {f'`{new}`' if new else 'the model itself'} today"
            advice = "" if fix else "Set the members of the model instead."
            yield Finding(last, message, fix=fix, advice=advice, breaks_in=since, when=when)
            return
    # A layer still has its `attention`, and that has new members.
    depth = 1 + (words[0] == "attention")
    lost = ".".join(words[:depth])
    inside = [f"`{new}`" for old, new in moved.items() if old.startswith(f"{lost}.")]
    if inside and len(words) >= depth:
        message, advice = f"the model no longer has `{lost}`", f"Use {', '.join(inside)}."
        yield Finding(chain[depth - 1], message, advice=advice, breaks_in=since, when=when)


def _attributes_on(node: ast.AST, facts: Facts) -> list[ast.Attribute]:
    outer = facts.parent(node)
    return [outer, *_attributes_on(outer, facts)] if isinstance(outer, ast.Attribute) else []
