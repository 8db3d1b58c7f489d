"""ViT and its kin have new names for their layers, and CLIP's towers have lost a level.

`encoder.layer` is `layers`, `attention.attention.query` is `attention.q_proj`, and a
`CLIPTextModel` no longer has a `text_model` inside. Checkpoints are converted as they load, but
code that reaches into the model raises an AttributeError.

Example:
    - for layer in model.vit.encoder.layer[:4]:
    + for layer in model.vit.layers[:4]:

Safety:
    Safe where the source shows the model's class. Unsafe where the code may call the layers, which
    return a tensor where they returned a tuple. A module that has no counterpart is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Site, is_of_self, proven, replace

from ._gate import library_rule
from ._modeling import renames
from ._modeling.renames import Layout
from ._modeling.stock import base_layout, is_replaced, is_subclassed, layer_layout, may_be_called

FIRST_WORDS = ("encoder", "vision_model", "text_model", "attention", "intermediate", "output")
# These see the same parameters in a list of layers as in the encoder that held only that list.
_ON_PARAMETERS = ("parameters", "requires_grad_", "train", "eval")
_IN_A_TOWER = ("embeddings", "encoder", "final_layer_norm", "pre_layrnorm", "post_layernorm")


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
    if _is_the_projects(chain[0], facts):
        return
    if words[0] == "encoder" and words[1:2] and words[1] in _ON_PARAMETERS and moved:
        moved = {"encoder": moved["encoder.layer"]} if "encoder.layer" in moved else moved
    when = {
        "the code has no fallback for this failure": ~facts.is_guarded(
            chain[0], errors=["AttributeError"]
        )
    }
    for old, new in moved.items():
        if words[: len(path := old.split("."))] == path:
            last = chain[len(path) - 1]
            when["the code does not first test whether the attribute exists"] = ~facts.is_guarded(
                last, names=path
            )
            fix = _fix(chain, last, new, since, facts)
            message = f"`{old}` is {f'`{new}`' if new else 'the model itself'} today"
            advice = "" if fix else "Use the model's own members, or `super().forward`."
            yield Finding(last, message, fix=fix, advice=advice, breaks_in=since, when=when)
            return
    # A layer still has its `attention`, and that has new members.
    depth = 1 + (words[0] == "attention")
    lost = ".".join(words[:depth])
    inside = [f"`{new}`" for old, new in moved.items() if old.startswith(f"{lost}.")]
    if inside and len(words) >= depth:
        message, advice = f"the model no longer has `{lost}`", f"Use {', '.join(inside)}."
        yield Finding(chain[depth - 1], message, advice=advice, breaks_in=since, when=when)


def _is_the_projects(member: ast.Attribute, facts: Facts) -> bool:
    """A module of the project under the old name works, unless the library was meant to run it."""
    if isinstance(member.ctx, ast.Load):
        return is_replaced(member, facts)
    cls = facts.classes.around(facts.site(member))
    return bool(cls and is_of_self(member) and facts.classes.member(cls, "forward"))


def _fix(
    chain: list[ast.Attribute], last: ast.Attribute, new: str, since: str, facts: Facts
) -> Fix | None:
    owner, end = chain[0].value, chain[-1]
    is_whole = not new and not any(each.attr in _IN_A_TOWER for each in chain[1:2])
    # A subclass has another `forward` than its tower had, and may have more parameters.
    if is_whole and (not isinstance(last.ctx, ast.Load) or is_subclassed(facts.site(owner), facts)):
        return None
    is_called = end.attr in ("layer", "layers") and may_be_called(end, facts)
    requires = {"no code expects the tuple that a layer used to return": proven(not is_called)}
    edit = replace(last, Code(f"$owner.{new}".rstrip("."), owner=owner))
    return Fix("the new path leads to the same module", [edit], requires, needs=since)


def _attributes_on(node: ast.AST, facts: Facts) -> list[ast.Attribute]:
    outer = facts.parent(node)
    return [outer, *_attributes_on(outer, facts)] if isinstance(outer, ast.Attribute) else []
