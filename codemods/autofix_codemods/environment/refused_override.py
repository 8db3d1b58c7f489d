"""A subclass no longer fits its base class in the installed library.

It runs with `--python`. The library calls a method with arguments that the override does not take,
or has an abstract method that the subclass lacks.

Example:
    class Tagger(Trainer):
        def compute_loss(self, model, inputs): ...

Safety:
    There is no edit, as only the author knows what the method should do with the new argument.

Source:
    https://docs.python.org/3/library/abc.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule


@rule("refused-override", group="environment", on=ast.Module, needs_option="python")
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    from autofix.codemod import refusals

    yield from refusals.refused_overrides(facts)
