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

from autofix.codemod import Facts, Finding, method, rule
from autofix_codemods.torch._project import project_defines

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
    name = method(call)
    if any(keyword.arg == "names" for keyword in call.keywords):
        is_named = facts.library_name(call.func) in FACTORIES
    else:
        is_named = name in METHODS and "torch" in facts.module.source.text
        is_named = (
            is_named and not facts.library_name(call.func) and not project_defines(name, facts)
        )
    if is_named:
        advice = "Number the axes and use `permute`, or name them with `einops.rearrange`."
        yield Finding(call, "named tensors were removed", advice=advice)
