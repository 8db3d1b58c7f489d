"""A parameter, or another leaf that needs a gradient, cannot be written while gradients are on.

Hand-written update steps and initialisers need `torch.no_grad()`. Old releases let a write through
a view, or inside some optimizers, pass. Inside `forward`, a sum that starts from a parameter has
to be out of place instead, or its gradient would be lost.

Example:
      for p in model.parameters():
    -     p -= rate * p.grad
    +     with torch.no_grad():
    +         p -= rate * p.grad

Safety:
    Safe for updates and initialisation, and for a local sum in `forward` that takes trained values.
    For other writes in `forward` the source does not say whether the stored parameter should
    change, so the fix is unsafe.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule
from autofix_codemods.autograd._findings import finding, from_run


@rule("leaf-write", group="autograd", on=ast.Module, explain=from_run("leaf-write"))
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for fault in facts.autograd_faults("leaf"):
        yield finding(
            fault,
            f"{fault.subject} is, or is a view of, a leaf that needs a gradient, and is written "
            "in place with gradients on",
            "this shows it to be such a leaf",
            "To change the stored values, write under `torch.no_grad()`. To change only this "
            "computation, use a new tensor. The two give different gradients.",
        )
