"""The hook that reads an attribute of a Gymnasium task past the wrappers that `make` adds."""

import ast
from dataclasses import replace as changed

from autofix.codemod import Code, Facts, Finding, Fix, replace

from ._makers import origin_of


def through_wrappers(finding: Finding, node: ast.Attribute, facts: Facts) -> Finding | None:
    """The project's own wrappers are left out, as they may have the attribute themselves."""
    if not origin_of(facts.site(node.value), facts).makers:
        return None
    edit = replace(node, Code(f"$env.unwrapped.{node.attr}", env=node.value))
    return changed(finding, fix=Fix("the new code reads the same attribute", [edit]))
