"""A view that was made with gradients off cannot take a write with gradients on.

Autograd has no record of how such a view relates to its base, so it refuses a write that it would
have to track. It also refuses to use the view with gradients on once its base has been written.

Example:
      with torch.no_grad():
          window = frozen(x)[:, 1:3]
    - window += adapter(x)
    + window = window + adapter(x)

Safety:
    Safe when nothing reads the view's base after the write.
"""

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding


@fault_rule("no-grad-view-write", "no_grad", "stale view", breaks_in="torch 1.9")
def check(fault: Fault) -> Finding:
    if fault.kind == "no_grad":
        return finding(
            fault,
            f"{fault.subject} is a view made with gradients off and is written with them on",
            "the view is made here",
            "Make the view with gradients on if the write should be trained, or else move the "
            "write under `torch.no_grad()`.",
        )
    return finding(
        fault,
        f"{fault.subject} is written in place while a view of it that was made with gradients "
        "off is still in use",
        "the view is made here",
        "Make the view after the write, with gradients on if it should be trained. If it "
        "should keep the old values, clone it where it is made.",
    )
