"""A view that a custom Function returns cannot be written in place.

If `forward` returns its input, or a view of anything, a later write would bypass the custom
`backward`, so autograd refuses it. Gradient reversal layers are the usual case.

Example:
      features = Reverse.apply(hidden)
    - features += shift
    + features = features + shift

Safety:
    Safe when nothing reads the Function's input after the write.
"""

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding, named


@fault_rule("function-output-write", "function", breaks_in="torch 1.9")
def check(fault: Fault) -> Finding:
    return finding(
        fault,
        f"{fault.subject} is a view that {named(fault.operation)} returned and is written in place",
        "the Function is applied here",
        "Return a clone from the Function if its input should stay as it is, or change the "
        "input before applying it.",
    )
