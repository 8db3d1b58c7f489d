"""torchvision now smooths a tensor when it shrinks it; before 0.17 it did not.

Nothing fails, but a model that was trained on the old pixels gets others. Pillow images were always
smoothed, so only a resize that the source shows to get a tensor is reported.

Example:
    - transforms.Compose([transforms.ToTensor(), transforms.Resize(64)])
    + transforms.Compose([transforms.ToTensor(), transforms.Resize(64, antialias=False)])

Safety:
    Safe where `--from` or a pin shows that the code is older. Newer code wants the new default,
    and passing `antialias=True` says so.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Site, bind, change_call, last_name, rule

SIGNATURES = {
    "Resize": "size, interpolation=, max_size=, antialias=",
    "RandomResizedCrop": "size, scale=, ratio=, interpolation=, antialias=",
    "functional.resize": "img, size, interpolation=, max_size=, antialias=",
    "functional.resized_crop": "img, top, left, height, width, size, interpolation=, antialias=",
}
GIVES_A_TENSOR = {"ToTensor": True, "PILToTensor": True, "Normalize": True, "ToPILImage": False}
PACKAGE = "torchvision.transforms."


@rule(
    "resize-antialias",
    group="vision",
    on=ast.Call,
    triggers=[name.rpartition(".")[2] for name in SIGNATURES],
    breaks_in="torchvision 0.17",
    needs_word="torchvision",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = facts.callee(call)
    signature = SIGNATURES.get(name.removeprefix(PACKAGE)) if name.startswith(PACKAGE) else None
    given = bind(call, signature) if signature else None
    if given is None or not given.omits("antialias"):
        return
    if last_name(given.get("interpolation")).startswith("NEAREST"):
        return
    if _is_tensor(given["img"], facts) if "img" in given else _gets_a_tensor(call, facts):
        edit = change_call(call, add={"antialias": "False"})
        fix = Fix(
            "the call now passes the value that was the default", [edit], needs="torchvision 0.14"
        )
        message = "a tensor is now smoothed when it is shrunk"
        yield Finding(call, message, fix=fix, changed_in="torchvision 0.17")


def _is_tensor(node: ast.expr | Site, facts: Facts) -> bool:
    return "tensor" in facts.value(node, follow_callers=False).kinds


def _gets_a_tensor(transform: ast.Call, facts: Facts) -> bool:
    match facts.parent(transform):
        case ast.List(steps) | ast.Tuple(steps):
            earlier = (
                facts.callee(s).removeprefix(PACKAGE) for s in steps[: steps.index(transform)]
            )
            return [False, *(GIVES_A_TENSOR[s] for s in earlier if s in GIVES_A_TENSOR)][-1]
        case ast.Call() as outer if outer.func is not transform:
            return facts.callee(outer) == "torch.nn.Sequential"
    for use in facts.readers(transform):
        match use.module.parent(use.node):
            case ast.Call(function, [image]) if function is use.node:
                if _is_tensor(use.at(image), facts):
                    return True
    return False
