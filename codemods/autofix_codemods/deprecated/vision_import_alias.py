"""`import torchvision.models as models` says the name twice.

`from torchvision import models` binds the same module.

Example:
    - import torchvision.transforms as transforms
    + from torchvision import transforms

Safety:
    Safe.

Source:
    torchvision's own way of importing these modules. No release changed this.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, replace_statement, rule


@rule("vision-import-alias", group="deprecated", on=ast.Import, triggers=["torchvision"])
def check(statement: ast.Import, facts: Facts) -> Iterator[Finding]:
    match statement.names:
        case [ast.alias(module, "datasets" | "models" | "transforms" as name)]:
            if module == f"torchvision.{name}":
                edit = replace_statement(statement, Code(f"from torchvision import {name}"))
                fix = Fix("the name refers to the same module", [edit])
                yield Finding(
                    statement,
                    "this import repeats the module's name after `as`",
                    fix=fix,
                    severity="warning",
                )
