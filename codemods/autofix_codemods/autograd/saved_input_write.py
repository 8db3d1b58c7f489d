"""A tensor that an operation saved for backward must not be written before that backward.

Products, norms, convolutions and linear layers keep their inputs. A write to any part of such a
tensor, even under `no_grad`, spoils it: `x /= x.norm()`, a slice that is fed to a layer and then
overwritten, a queue that is refreshed during `forward`.

Example:
    - x /= x.norm(dim=-1, keepdim=True)
    + x = x / x.norm(dim=-1, keepdim=True)

Safety:
    The write becomes out of place if no other reference needs to see it. Otherwise the operation
    gets a clone to save, and the write stays as it is.

Source:
    https://pytorch.org/docs/1.3.1/autograd.html, "In-place operations on Tensors"
"""

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding, named


@fault_rule("saved-input-write", "saved input")
def check(fault: Fault) -> Finding:
    operation = named(fault.operation)
    saves = "saved" if fault.is_certain else "may have saved"
    return finding(
        fault,
        f"{fault.subject} is written in place after {operation} {saves} it for backward",
        f"{operation} takes the tensor here",
        "Give the operation a clone, or move the write after backward.",
    )
