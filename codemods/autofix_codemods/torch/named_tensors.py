"""Named tensors were removed.

`names=`, `refine_names`, `align_to` and their like have no replacement in torch.

Example:
    - x = x.refine_names("N", "C", "H", "W").align_to("N", "H", "W", "C")
    + x = x.permute(0, 2, 3, 1)

Safety:
    No edit is made: the order of the axes has to be followed through the program.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, known, method, rule

METHODS = ("refine_names", "align_to", "align_as")
FACTORIES = tuple(
    f"torch.{name}" for name in ("zeros", "ones", "empty", "full", "rand", "randn", "tensor")
)


@rule(
    "named-tensors",
    group="torch",
    on=ast.Call,
    triggers=(*METHODS, "names"),
    breaks_in="torch 2.13",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if any(keyword.arg == "names" for keyword in call.keywords):
        is_named = known(facts.callee(call) in FACTORIES)
    elif method(call) in METHODS and facts.occurrences("torch") and not facts.callee(call):
        is_named = ~facts.references.defines(method(call), facts.site(call))
    else:
        return
    advice = "Number the axes and use `permute`, or name them with `einops.rearrange`."
    when = {"the call goes to torch": is_named}
    yield Finding(call, "named tensors were removed", advice=advice, when=when)
