"""What a rule needs to ask before it replaces a view by a copy."""

from __future__ import annotations

import ast

from autofix.rules.facts import Facts
from autofix.semantic.answers import Answer
from autofix.semantic.module import Site


def is_copy_unnoticed(node: ast.AST | Site, facts: Facts) -> Answer:
    """Whether every read gives the same values if a copy takes the place of the expression's value.

    That is so if nothing writes through the value or its source while the other is still read. It
    is unknown if code that is not followed gets one of them, and the other is still in use.
    """
    from autofix.autograd.copy_points import CopyPointJudge

    judge = CopyPointJudge(facts.contexts, facts.classes)
    return judge.judge_expression(facts.site(node), is_cloned=False).holds
