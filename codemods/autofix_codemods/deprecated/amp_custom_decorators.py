"""`torch.cuda.amp.custom_fwd` and `custom_bwd` moved to `torch.amp`, and take the device type.

Both still work, and warn.

Example:
    - @torch.cuda.amp.custom_fwd
    + @torch.amp.custom_fwd(device_type="cuda")

Safety:
    Safe: the old names only call the new ones.

Source:
    The warning that torch gives from 2.4 on.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Symbol, change_call, replace, rule

NAMES = ("custom_fwd", "custom_bwd")


@rule("amp-custom-decorators", group="deprecated", on=ast.FunctionDef, triggers=NAMES)
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    for decorator in function.decorator_list:
        callee = decorator.func if isinstance(decorator, ast.Call) else decorator
        home, _, name = (facts.library_name(callee) or "").rpartition(".")
        if not home.startswith("torch.cuda.amp") or name not in NAMES:
            continue
        new = Symbol(f"torch.amp.{name}")
        edit = replace(decorator, Code('$new(device_type="cuda")', new=new))
        if isinstance(decorator, ast.Call):
            edit = change_call(decorator, callee=new, add={"device_type": '"cuda"'})
        fix = Fix("the old decorator only calls the new one", [edit], needs="torch 2.4")
        yield Finding(decorator, f"`{home}.{name}` is deprecated", fix=fix, severity="warning")
