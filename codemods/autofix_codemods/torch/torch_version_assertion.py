"""A module refuses to be imported on any torch that the target allows.

Checks such as `assert torch.__version__.startswith("1.")` or `minor >= 4`, which ignores the
major number, were meant to keep out releases that are too old.

Example:
    - assert torch.__version__.split(".")[0] == "1"

Safety:
    Safe once the run leaves no other error about torch in the project, and unsafe until then.

Source:
    The project's own check, against the releases of the target.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, refusing_checks, rule


@rule("torch-version-assertion", group="torch", on=ast.Module, triggers=["assert", "raise", "exit"])
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    return (finding for libraries, finding in refusing_checks(facts) if "torch" in libraries)
