"""torchvision has renamed `resample`, `fillcolor` and `range`.

The rotations and affine transforms take `interpolation` and `fill`, and still accept Pillow's
constants. `make_grid` and `save_image` take `value_range`.

Example:
    - transforms.RandomAffine(10, resample=Image.BILINEAR, fillcolor=0)
    + transforms.RandomAffine(10, interpolation=Image.BILINEAR, fill=0)

Safety:
    Safe, unless `fillcolor` may be one integer other than 0, which before torchvision 0.8 filled
    an RGB image with a shade of red. `--from` or a pin settles that.
    A call that passes both the old keyword and the new is reported.
"""

import ast
from collections.abc import Iterator
from functools import partial

from autofix.codemod import Facts, Finding, Fix, change_call, literal, rule
from autofix_codemods.vision._fill import with_old_fill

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
    unset = [given[k] for k in old if literal(given[k]) is None]
    if any(renamed[k] in given and given[k] not in unset for k in old):
        advice = "The old keyword overrode the new one, so pass its value under the new name."
        yield Finding(call, message, advice=advice)
    else:
        edit = partial(change_call, call, rename=renamed, remove=unset)
        fix = Fix("only the keyword's name changed", [edit()], needs="torchvision 0.9")
        if colour := given.get("fillcolor"):
            fix = with_old_fill(fix, edit, call, colour, facts)
        yield Finding(call, message, fix=fix)
