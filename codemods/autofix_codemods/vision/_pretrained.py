"""The weights that `pretrained=True` loads."""

import ast
import dataclasses

from autofix.codemod import Code, Facts, Finding, Fix, LibraryCall, Operand, change_call

KEYWORDS = {"pretrained": "weights", "pretrained_backbone": "weights_backbone"}
IMAGENET = "IMAGENET1K_V1"
BY_TASK = {
    "detection": "COCO_V1",
    "segmentation": "COCO_WITH_VOC_LABELS_V1",
    "video": "KINETICS400_V1",
    "quantization": None,
    "optical_flow": None,
}


def weights(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    parts = use.name.split(".")
    if parts[-1].startswith("_"):
        return None
    whole = BY_TASK.get(parts[2], IMAGENET)
    is_special = "keypoint" in parts[-1] or "backbone" in parts[-1]
    is_plain = use.is_direct and finding.at == use.site
    if not (whole and is_plain) or is_special or any(map(use.keyword, KEYWORDS.values())):
        return finding
    backbone = "IMAGENET1K_FEATURES" if parts[-1] == "ssd300_vgg16" else IMAGENET
    flags = zip(map(use.keyword, KEYWORDS), (whole, backbone), strict=True)
    values = {flag: _weights(flag, name) for flag, name in flags if flag}
    edit = change_call(use.call, values=values, rename=KEYWORDS)
    fix = Fix("the same file of weights is loaded", [edit], needs="torchvision 0.13")
    return dataclasses.replace(finding, fix=fix, advice="")


def _weights(flag: ast.expr, name: str) -> Operand:
    if isinstance(flag, ast.Constant):
        return f'"{name}"' if flag.value else "None"
    return Code(f'"{name}" if $flag else None', flag=flag)
