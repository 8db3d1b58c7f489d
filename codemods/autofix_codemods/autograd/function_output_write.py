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

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule
from autofix_codemods.autograd._findings import finding, from_run


@rule(
    "function-output-write",
    group="autograd",
    on=ast.Module,
    breaks_in="torch 1.7",
    explain=from_run("function-output-write"),
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for fault in facts.autograd_faults("function"):
        yield finding(
            fault,
            f"{fault.subject} is a view that `{fault.operation}` returned and is written in place",
            "the Function is applied here",
            "Return a clone from the Function if its input should stay as it is, or change the "
            "input before applying it.",
        )
