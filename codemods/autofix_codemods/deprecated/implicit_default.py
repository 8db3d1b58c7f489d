"""`checkpoint` and `meshgrid` warn unless an option that will change is written out.

The fix writes the old default. `use_reentrant=False`, which torch recommends, is another
algorithm, and NumPy's default `indexing="xy"` transposes the grid.

Example:
    - y = checkpoint(block, x)
    + y = checkpoint(block, x, use_reentrant=True)

Safety:
    Safe: it is the default.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, change_call, rule

DEFAULTS = {
    "torch.utils.checkpoint.checkpoint": ("use_reentrant", "True", "torch 1.11"),
    "torch.utils.checkpoint.checkpoint_sequential": ("use_reentrant", "True", "torch 2.0"),
    "torch.meshgrid": ("indexing", '"ij"', "torch 1.10"),
}
TRIGGERS = [name.rpartition(".")[2] for name in DEFAULTS]


@rule("implicit-default", group="deprecated", on=ast.Call, triggers=TRIGGERS)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = facts.library_name(call.func) or ""
    if name not in DEFAULTS or (name.endswith("sequential") and len(call.args) > 3):
        return
    keyword, value, needs = DEFAULTS[name]
    if all(each.arg not in (keyword, None) for each in call.keywords):
        fix = Fix("it is the default", [change_call(call, add={keyword: value})], needs=needs)
        message = f"`{name.rpartition('.')[2]}` warns without `{keyword}`"
        yield Finding(call, message, fix=fix, severity="warning")
