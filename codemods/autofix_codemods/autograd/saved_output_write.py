"""A result that its operation saves for backward must not be written in place.

ReLU, sigmoid, tanh, softmax, exp, sqrt and others compute their gradient from their own output.
Old releases let ReLU use its input instead, so `+=` or an in-place dropout after a ReLU is common
in old code. Backward now stops with "modified by an inplace operation".

Example:
      out = self.relu(self.conv(x))
    - out += residual
    + out = out + residual

Safety:
    The write becomes out of place if no other reference needs to see it. Otherwise the result is
    cloned where it is made, which all references then share.

Source:
    https://pytorch.org/docs/1.3.1/autograd.html, "In-place operations on Tensors"
"""

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding, named


@fault_rule("saved-output-write", "saved result")
def check(fault: Fault) -> Finding:
    operation = named(fault.operation)
    return finding(
        fault,
        f"{fault.subject} is the output of {operation}, which backward needs, and is written "
        "in place",
        f"{operation} saves its output here",
        "Compute the new value out of place, and pass it to whatever should see it.",
    )
