"""A write in place must not read from the memory that it overwrites.

Torch raises where it can see the overlap. Where strides hide it, the result is silently wrong, or
right only because a CPU happens to copy in a lucky order, which is reported as a warning.

Example:
    - frames[:-1] = frames[1:]
    + frames[:-1] = frames[1:].clone()

Safety:
    The copy gives what the statement says: all of the source is read before the target changes.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule
from autofix_codemods.autograd._findings import finding, from_run


@rule("overlapping-write", group="autograd", on=ast.Module, explain=from_run("overlapping-write"))
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for fault in facts.autograd_faults("overlap"):
        yield finding(
            fault,
            f"{fault.subject} is written from a part of its own memory",
            "this overlaps the target",
            "Clone the source.",
        )
