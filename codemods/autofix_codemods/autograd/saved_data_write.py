"""A write through `.data` to a tensor that is saved for backward changes the gradient in silence.

`.data` shares the tensor's memory but not its version, so autograd cannot notice the write. The
operation that saved the tensor then computes its gradient from values that it never saw.

Example:
      weights = scores.softmax(dim=-1)
      weights.data.masked_fill_(padding, 0)  # The gradient of softmax is now that of other values.

Safety:
    Always a warning, and never edited. The code runs as it always did, and any mend would give
    other gradients, which some methods rely on.

Source:
    https://github.com/pytorch/pytorch/pull/131403
"""

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding, named


@fault_rule("saved-data-write", "data", is_silent=True)
def check(fault: Fault) -> Finding:
    operation = named(fault.operation)
    return finding(
        fault,
        f"{fault.subject} is written after {operation} saved that tensor for backward, which "
        "changes the gradient and raises nothing",
        f"{operation} saves the tensor here",
        "Compute the new value out of place, or write before the operation or after backward.",
    )
