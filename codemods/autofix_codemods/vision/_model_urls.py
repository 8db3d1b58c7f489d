"""The `model_urls` dictionaries that torchvision's model files had, as rows."""

import ast
from functools import partial

from autofix.codemod import Code, Definition, Edit, Facts, Row, Symbol, literal, replace


def _named(*weights: str) -> dict[str, str]:
    return {name.lower(): name for name in weights}


WEIGHTS = {
    "alexnet": _named("AlexNet"),
    "densenet": _named("DenseNet121", "DenseNet161", "DenseNet169", "DenseNet201"),
    "googlenet": _named("GoogLeNet"),
    "inception": {"inception_v3_google": "Inception_V3"},
    "mobilenet": _named("MobileNet_V2"),
    "mobilenetv2": _named("MobileNet_V2"),
    "mobilenetv3": _named("MobileNet_V3_Large", "MobileNet_V3_Small"),
    "resnet": _named(
        *(f"ResNet{depth}" for depth in (18, 34, 50, 101, 152)),
        *("ResNeXt50_32X4D", "ResNeXt101_32X8D", "Wide_ResNet50_2", "Wide_ResNet101_2"),
    ),
    "shufflenetv2": {
        "shufflenetv2_x0.5": "ShuffleNet_V2_X0_5",
        "shufflenetv2_x1.0": "ShuffleNet_V2_X1_0",
    },
    "squeezenet": _named("SqueezeNet1_0", "SqueezeNet1_1"),
    "vgg": _named(*(f"VGG{depth}{norm}" for norm in ("", "_BN") for depth in (11, 13, 16, 19))),
}
URL = "_Weights.IMAGENET1K_V1.url"


def _definition(file: str) -> Definition:
    entries = [
        f'    "{key}": torchvision.models.{name}{URL},' for key, name in WEIGHTS[file].items()
    ]
    source = "\n".join([f"_{file}_urls = {{", *entries, "}"])
    return Definition(f"_{file}_urls", source, ["torchvision.models"])


def _one_url(file: str, use: ast.expr, facts: Facts) -> Edit | None:
    entry = facts.parent(use)
    if not isinstance(entry, ast.Subscript) or _writes(facts):
        return None
    if name := WEIGHTS[file].get(str(literal(entry.slice))):
        return replace(entry, Code(f"$models.{name}{URL}", models=Symbol("torchvision.models")))
    return None


def _writes(facts: Facts) -> list[ast.stmt]:
    """The statements of the file that change one of the dictionaries."""
    found = []
    for node in facts.occurrences("model_urls"):
        is_import = isinstance(node, ast.alias)
        for use in facts.defuse.reads_of(facts.site(node)) if is_import else [facts.site(node)]:
            match facts.parent(use.node):
                case ast.Subscript(ctx=ast.Store()) | ast.Attribute(_, "update"):
                    found.append(facts.module.statement(use.node))
    return found


def _only_changes_protocol(write: ast.stmt) -> bool:
    match write:
        case ast.Assign(_, ast.Call(ast.Attribute(_, "replace"), [old, new])):
            return (literal(old), literal(new)) in (("https", "http"), ("https://", "http://"))
    return False


def _assumption(facts: Facts) -> str:
    if all(map(_only_changes_protocol, _writes(facts))):
        return ""
    return "torchvision's own model functions need not see what the file writes to the dictionary"


MODEL_URLS = [
    Row(
        f"torchvision.models.{file}.model_urls",
        "torchvision 0.9" if file == "mobilenet" else "torchvision 0.15",
        _definition(file),
        needs="torchvision 0.13",
        assumes=_assumption,
        shortcut=partial(_one_url, file),
    )
    for file in WEIGHTS
]
