"""torchvision has renamed `resample`, `fillcolor` and `range`.

The rotations and affine transforms take `interpolation` and `fill`, and still accept Pillow's
constants. `make_grid` and `save_image` take `value_range`.

Example:
    - transforms.RandomAffine(10, resample=Image.BILINEAR, fillcolor=128)
    + transforms.RandomAffine(10, interpolation=Image.BILINEAR, fill=128)

Safety:
    Safe. A call that passes both the old keyword and the new one is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, change_call, rule, safe

GEOMETRY = {"resample": "interpolation", "fillcolor": "fill"}
RENAMED = {
    **dict.fromkeys(("RandomAffine", "RandomRotation", "affine", "rotate"), GEOMETRY),
    **{name: {"range": "value_range"} for name in ("make_grid", "save_image")},
}


@rule(
    "vision-renamed-keyword",
    group="vision",
    on=ast.Call,
    triggers=RENAMED,
    breaks_in="torchvision 0.14",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = facts.callee(call)
    renamed = RENAMED.get(name.rpartition(".")[2], {}) if name.startswith("torchvision.") else {}
    given = {keyword.arg: keyword.value for keyword in call.keywords}
    if not (old := [keyword for keyword in renamed if keyword in given]):
        return
    message = f"`{facts.text(call.func)}` no longer takes " + " or ".join(f"`{k}`" for k in old)
    unset = [given[k] for k in old if getattr(given[k], "value", ...) is None]
    if any(renamed[k] in given and given[k] not in unset for k in old):
        advice = "The old keyword won over the new one; pass its value under the new name."
        yield Finding(call, message, advice=advice)
    else:
        edit = change_call(call, rename=renamed, remove=unset)
        fix = safe("only the keyword's name changed", edit, needs="torchvision 0.9")
        yield Finding(call, message, fix=fix)
