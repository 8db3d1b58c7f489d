"""An expanded tensor repeats its elements, so it cannot be updated in place.

`expand`, `expand_as`, `meshgrid` and `einops.repeat` give views in which many positions are one
memory location. Torch refuses to write different values to them. It accepts a fill or a masked
store, but that reaches every repeat, and backward fails if a gradient has to pass through it.
An optimizer's step is such a write, so a `Parameter` must not be made of an expansion.

Example:
      queries = self.slots.expand(batch, -1, -1)
    - queries += context
    + queries = queries + context

Safety:
    The fix leaves the tensor that was expanded as it is. It is safe when no other reference to the
    expanded tensor is read after the write. Otherwise the expansion is cloned where it is made.
    A write that other code relies on is only a warning if the sizes are computed, and so may be 1.
    The fix of a masked store is unsafe if the mask may tell the repeats apart, since the store
    works today wherever gradients are off.

Source:
    The documentation of `torch.Tensor.expand`, and the error that torch raises.
"""

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding


@fault_rule("expanded-write", "expanded", "filled", "expanded weight")
def check(fault: Fault) -> Finding:
    problem = "repeats its elements and is written in place"
    if fault.kind == "filled":
        outcome = "which backward refuses" if fault.is_certain else "which changes every repeat"
        problem = f"repeats its elements and is filled in place, {outcome}"
    elif fault.kind == "expanded weight":
        problem = "repeats its elements, so no optimizer can update it unless a move copies it"
    return finding(
        fault,
        f"{fault.subject} {problem}",
        "the tensor is expanded here",
        "Use `repeat` in place of the expansion, so that every position has its own memory.",
    )
