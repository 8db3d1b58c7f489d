"""What the adapters for LibCST and Bowler share."""

from __future__ import annotations

import ast
import inspect
import re

from autofix.rules.rule import CUSTOM, Rule, Transform


def transform_rule(name: str, doc: str, transform: Transform) -> Rule:
    """Makes a rule. `RenameOldAPI` and `rename_old_api` both get the id `rename-old-api`."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    id = "-".join(re.findall(r"[^\W_]+", spaced)).lower() or "codemod"
    text = inspect.cleandoc(doc)
    return Rule(id, CUSTOM, (ast.Module,), (), None, text, lambda *_: (), transform=transform)
