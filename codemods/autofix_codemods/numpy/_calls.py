"""Cheap tests for a call of NumPy, which spare most expressions the slow inference."""

import ast
from collections.abc import Collection

from autofix.codemod import Facts, last_name


def names_any(functions: Collection[str], facts: Facts) -> bool:
    """Whether the file names one of these functions of NumPy."""
    return any(_is_numpys(node, facts) for name in functions for node in facts.occurrences(name))


def comes_from(node: ast.expr, functions: Collection[str], facts: Facts) -> bool:
    """Whether one of these functions of NumPy takes part in computing an expression."""
    steps = (each.node for each in facts.backward_slice(node))
    return any(last_name(step) in functions and _is_numpys(step, facts) for step in steps)


def _is_numpys(node: ast.AST, facts: Facts) -> bool:
    return (facts.library_name(node) or "").startswith("numpy.")
