"""torchvision's `pretrained=` is deprecated in favour of `weights=`.

The fix names the weights that `pretrained=True` loads. `DEFAULT` is a newer set for ResNet-50 and
others, and gives other numbers.

Example:
    - models.resnet50(pretrained=True)
    + models.resnet50(weights="IMAGENET1K_V1")

Safety:
    Safe: the same file is loaded.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Operand, change_call, rule

KEYWORDS = {"pretrained": "weights", "pretrained_backbone": "weights_backbone"}
IMAGENET = "IMAGENET1K_V1"
BY_TASK = {
    "detection": "COCO_V1",
    "segmentation": "COCO_WITH_VOC_LABELS_V1",
    "video": "KINETICS400_V1",
    "quantization": None,
    "optical_flow": None,
}


@rule("vision-pretrained", group="deprecated", on=ast.Call, triggers=KEYWORDS)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    parts = (facts.library_name(call.func) or "").split(".")
    old = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg in KEYWORDS}
    if parts[:2] != ["torchvision", "models"] or len(parts) < 3 or not old or parts[-1][0] == "_":
        return
    message = f"`{min(old)}` is deprecated"
    weights = BY_TASK.get(parts[2], IMAGENET)
    is_special = "keypoint" in parts[-1] or "backbone" in parts[-1]
    if weights is None or is_special or any(k.arg in KEYWORDS.values() for k in call.keywords):
        advice = "Pass `weights=`: the warning that torchvision prints names the same set."
        yield Finding(call, message, severity="warning", advice=advice)
        return
    values = {
        flag: _weights(flag, weights if keyword == "pretrained" else IMAGENET)
        for keyword, flag in old.items()
    }
    edit = change_call(call, values=values, rename=KEYWORDS)
    fix = Fix("the same file is loaded", [edit], needs="torchvision 0.13")
    yield Finding(call, message, fix=fix, severity="warning")


def _weights(flag: ast.expr, name: str) -> Operand:
    if isinstance(flag, ast.Constant):
        return f'"{name}"' if flag.value else "None"
    return Code(f'"{name}" if $flag else None', flag=flag)
