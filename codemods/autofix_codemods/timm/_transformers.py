"""Tells timm's plain vision transformers from its other models."""

import ast

from autofix.codemod import Facts, Site, literal

_CLASSES = ("timm.models.VisionTransformer", "timm.models.vision_transformer.VisionTransformer")


def is_transformer(name: str) -> bool:
    return name in _CLASSES


def names_a_transformer(call: Site, facts: Facts) -> bool:
    """Whether a call of `create_model` asks for one by its name."""
    assert isinstance(call.node, ast.Call)
    named = [each.value for each in call.node.keywords if each.arg == "model_name"]
    for argument in [*call.node.args, *named][:1]:
        name = literal(facts.defuse.origin(call.at(argument)).node)
        if isinstance(name, str) and "distilled" not in name and "relpos" not in name:
            return name.startswith(("vit_", "deit_"))
    return False
