"""`pack_padded_sequence` needs its lengths on the CPU.

It used to copy them there. Lengths that were moved to the GPU with the rest of a batch, or counted
from it, raise a RuntimeError.

Example:
    - pack_padded_sequence(x, mask.sum(1))
    + pack_padded_sequence(x, mask.sum(1).cpu())

Safety:
    The edit never changes a result, and is safe where the source shows a tensor that was moved to a
    device. For a tensor from elsewhere, in a project that uses a GPU, it may be needless.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    bind,
    code,
    last_name,
    method,
    proven,
    replace,
    rule,
)

NAME = "pack_padded_sequence"
MESSAGE = f"`{NAME}` needs its lengths on the CPU"
MAKERS = ("tensor", "LongTensor", "as_tensor", "from_numpy", "full", "ones")


@rule("packed-lengths-device", group="torch", on=ast.Call, triggers=[NAME], breaks_in="torch 1.7")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if facts.callee(call) != f"torch.nn.utils.rnn.{NAME}":
        return
    given = bind(call, "input, lengths, *args, **kwargs")
    if not given or "lengths" not in given or not facts.references.is_named("cuda"):
        return
    lengths = given["lengths"]
    value = facts.value(lengths)
    if value.is_a("tensor").is_no:
        return
    made = sorted({p.made_at for p in value.possibilities if p.made_at}, key=lambda at: at.order)
    devices = {_device(at.node, facts.about(at)) for at in made if isinstance(at.node, ast.expr)}
    device = _device(lengths, facts)
    is_moved = device == "gpu" or (device != "cpu" and "gpu" in devices)
    if is_moved or not (device or devices - {None}):
        is_tensor = value.is_a("tensor").is_yes
        new = "$lengths.cpu()" if is_tensor else 'torch.as_tensor($lengths, device="cpu")'
        edit = replace(lengths, code(new, lengths=lengths))
        fix = Fix("torch used to copy the lengths to the CPU itself", [edit], either_way=is_moved)
        when = {"the lengths can be on a GPU": proven(is_moved)}
        yield Finding(lengths, MESSAGE, fix=fix, when=when)


def _device(tensor: ast.expr, facts: Facts) -> str | None:
    """Where the nearest call that decides the device puts a tensor: "cpu", "gpu" or "default"."""
    steps = (step.node for step in facts.backward_slice(tensor))
    for call in (each for each in steps if isinstance(each, ast.Call)):
        named = [each.value for each in call.keywords if each.arg == "device"]
        places = [*named, *call.args[:1]] if method(call) == "to" else named
        names = [p.value if isinstance(p, ast.Constant) else last_name(p) for p in places]
        if method(call) in ("cpu", "tolist", "numpy") or "cpu" in names:
            return "cpu"
        if (
            method(call) == "cuda"
            or named
            or any(str(n).endswith(("device", "cuda")) for n in names)
        ):
            return "gpu"
        if facts.callee(call) in (f"torch.{name}" for name in MAKERS):
            return "default"
    return None
