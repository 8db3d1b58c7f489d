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

Source:
    https://pytorch.org/docs/1.3.1/autograd.html, "In-place operations on Tensors"
"""

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding


@fault_rule("leaf-write", "leaf")
def check(fault: Fault) -> Finding:
    return finding(
        fault,
        f"{fault.subject} is a leaf that needs a gradient, or a view of one, and is written "
        "in place with gradients on",
        "this shows that the tensor is such a leaf",
        "To change the stored values, write under `torch.no_grad()`. To change only this "
        "computation, use a new tensor. The two give different gradients.",
    )
