"""`torch.load` refuses files that hold anything but tensors and plain containers.

A checkpoint with an `argparse.Namespace`, a whole model or a NumPy value raises an
UnpicklingError. The source rarely shows what a file holds, so a load whose result is only a state
dict is not reported.

Example:
    - checkpoint = torch.load(path)
    + checkpoint = torch.load(path, weights_only=False)

Safety:
    `weights_only=False` lets the file run any code. The edit is made only when this rule is
    selected by its id, whatever `--unsafe-fixes` says.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    Facts,
    Finding,
    Fix,
    Site,
    bind,
    change_call,
    last_name,
    method,
    rule,
)

SIGNATURE = "f, map_location=, pickle_module=, *, weights_only=, **kwargs"
ADVICE = (
    "If it holds other objects, list their classes in `torch.serialization.safe_globals`, or pass "
    "`weights_only=False` for a file that you trust. `weights_only=True` states that it does not."
)


@rule("torch-load-pickle", group="torch", on=ast.Call, triggers=["load"], breaks_in="torch 2.6")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if facts.library_name(call.func) not in ("torch.load", "torch.serialization.load"):
        return
    given = bind(call, SIGNATURE)
    if not given or not given.omits("weights_only") or "pickle_module" in given:
        return
    if _is_only_a_state_dict(call, facts) or any(map(_allows_classes, facts.ancestors(call))):
        return
    edit = change_call(call, add={"weights_only": "False"})
    requires = {"you trust the file, which may then run any code": UNKNOWN}
    fix = Fix("it is the old default", [edit], requires, on_request=True, needs="torch 1.13")
    message = "`torch.load` now fails unless the file holds only tensors and plain containers"
    yield Finding(call, message, [], fix, "warning", ADVICE)


def _is_only_a_state_dict(call: ast.Call, facts: Facts) -> bool:
    uses = facts.readers(call)
    return any(map(_is_loaded, uses)) and not any(map(_has_parts, uses))


def _is_loaded(use: Site) -> bool:
    parent = use.module.parent(use.node)
    call = use.module.parent(parent) if isinstance(parent, ast.keyword) else parent
    return method(call) == "load_state_dict"


def _has_parts(use: Site) -> bool:
    """Uses such as `checkpoint["model"]` and `model.state_dict()` show that the file holds more."""
    match use.module.parent(use.node):
        case ast.Subscript(slice=ast.Constant(str(key))):
            return "." not in key
        case ast.Attribute(attr=name):
            return name not in ("items", "keys", "values", "pop", "update", "copy")
    return False


def _allows_classes(node: ast.AST) -> bool:
    return isinstance(node, ast.With) and "safe_globals" in map(last_name, ast.walk(node.items[0]))
