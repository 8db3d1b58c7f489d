"""Outputs of split, chunk and unbind cannot be written in place while gradients flow.

Autograd refuses a write to one of several views that a single call returned, which includes
iterating over a tensor and unpacking it. It also refuses to use such a view after its base was
written. Old releases allowed both.

Example:
      q, k, v = self.proj(x).chunk(3, dim=-1)
    - q += self.q_bias
    + q = q + self.q_bias

Safety:
    The fix gives the piece its own memory, so the tensor it was cut from no longer sees the write.
    It is safe when nothing reads that tensor afterwards, unsafe when only a caller outside the
    project could, and not offered when the project does. Rows that come from iteration are then
    taken by index instead, which gives the same views in a form that may be written.
"""

from dataclasses import replace

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding, named

REFUSED_SINCE = {"unbind": "torch 1.5", "iteration": "torch 1.7"}


@fault_rule("split-output-write", "pieces", "stale pieces", "kept pieces", breaks_in="torch 1.5")
def check(fault: Fault) -> Finding:
    return replace(_worded(fault), breaks_in=REFUSED_SINCE.get(fault.operation, "torch 1.9"))


def _worded(fault: Fault) -> Finding:
    if fault.kind == "pieces":
        return finding(
            fault,
            f"{fault.subject} is an output of {named(fault.operation)} and is written in place",
            "the view is made here",
            "If the whole tensor should change, take the pieces as slices, which may be written. "
            "If only this piece should, compute it out of place.",
        )
    if fault.kind == "stale pieces":
        return finding(
            fault,
            f"{fault.subject} is written in place while outputs of {named(fault.operation)} that "
            "share its memory are still in use",
            "the views are made here",
            "If the pieces should see the write, cut them after it. If not, write to a copy.",
        )
    return finding(
        fault,
        f"{fault.subject} cuts a parameter into views that the module keeps, and autograd "
        "refuses them after the first optimizer step",
        "the parameter is made here",
        "Keep the parameter itself and cut it where the pieces are used.",
    )
