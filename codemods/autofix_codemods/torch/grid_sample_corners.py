"""`grid_sample` and `affine_grid` changed their default of `align_corners` in torch 1.3.

Before, -1 and 1 were the centres of the corner pixels; since, they are their outer edges. Code
and weights from before 1.3 run without an error, and sample up to half a pixel away.

Example:
    - warped = F.grid_sample(image, grid)
    + warped = F.grid_sample(image, grid, align_corners=True)

Safety:
    Safe where `--from` or a pin shows that the code is older than torch 1.3.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, bind, change_call, rule

SIGNATURES = {
    "grid_sample": "input, grid, mode=, padding_mode=, align_corners=",
    "affine_grid": "theta, size, align_corners=",
}
ADVICE = (
    "Pass `align_corners=True` for code or weights from before torch 1.3, as a grid that is scaled "
    "by `size - 1` suggests, and `False` for later ones."
)


@rule("grid-sample-corners", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 1.3")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    home, _, name = facts.callee(call).rpartition(".")
    if home != "torch.nn.functional" or name not in SIGNATURES:
        return
    given = bind(call, SIGNATURES[name])
    if given and given.omits("align_corners"):
        edit = change_call(call, add={"align_corners": "True"})
        fix = Fix("the old default is written out", [edit], needs="torch 1.3")
        message = f"`{name}` changed its default of `align_corners` in torch 1.3"
        advice = "" if facts.predates("torch 1.3").is_yes else ADVICE
        yield Finding(call, message, fix=fix, advice=advice, changed_in="torch 1.3")
