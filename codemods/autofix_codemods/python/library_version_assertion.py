"""A version check refuses every release of a library that the target allows.

Such a check keeps the code from a library that has changed, so it goes together with that
library's edits. `torch-version-assertion` is the same for torch.

Example:
    - assert timm.__version__ == "0.3.2"

Safety:
    Safe once the run leaves no other error about that library in the project, and unsafe until
    then.

Source:
    The project's own check, against the releases of the target.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, refusing_checks, rule


@rule(
    "library-version-assertion", group="python", on=ast.Module, triggers=["assert", "raise", "exit"]
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    return (finding for libraries, finding in refusing_checks(facts) if "torch" not in libraries)
