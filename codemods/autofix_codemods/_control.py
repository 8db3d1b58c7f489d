"""Whether a use of a value runs whenever the value is computed."""

import ast

from autofix.codemod import Site

_EXITS = (ast.Return, ast.Continue, ast.Break)


def is_branched_off(use: Site, value: Site) -> bool:
    """The use is in a branch that the value is not in."""
    around = set(value.module.ancestors(value.node))
    inner = use.node
    for outer in use.module.ancestors(use.node):
        if outer in around:
            break
        if isinstance(outer, ast.If | ast.IfExp) and inner is not outer.test:
            return True
        inner = outer
    return False


def follows_exit(use: Site, other: Site) -> bool:
    """The `other` use is in a branch that leaves before `use` is reached."""
    around = set(use.module.ancestors(use.node))
    for inner in other.module.ancestors(other.node):
        if inner in around:
            break
        if isinstance(inner, ast.stmt) and isinstance(other.module.parent(inner), ast.If):
            is_earlier = inner.lineno < getattr(use.node, "lineno", 0)
            if is_earlier and isinstance(other.module.block(inner)[-1], _EXITS):
                return True
    return False
