"""A write in place must not read from the memory that it overwrites.

Torch raises where it can see the overlap. Where strides hide it, the result is silently wrong, or
right only because a CPU happens to copy in a lucky order, which is reported as a warning.
The index of a store counts as read too, as in `live[live] = still_live`.

Example:
    - frames[:-1] = frames[1:]
    + frames[:-1] = frames[1:].clone()

Safety:
    The copy gives what the statement says: all of the source is read before the target changes.

Source:
    The error that torch's check for overlapping memory raises.
"""

from autofix.codemod import Fault, Finding
from autofix_codemods.autograd._findings import fault_rule, finding


@fault_rule("overlapping-write", "overlap", is_silent=True)
def check(fault: Fault) -> Finding:
    return finding(
        fault,
        f"{fault.subject} is written from a part of its own memory",
        "this overlaps the target",
        "Clone the source.",
    )
