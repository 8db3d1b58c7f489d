"""Which code the target releases never run."""

from __future__ import annotations

import ast

from autofix.analysis.module import Module
from autofix.analysis.names import Names
from autofix.analysis.target import Target


class Guards:
    def __init__(self, names: Names, target: Target) -> None:
        self._names = names
        self._target = target

    def outcome(self, module: Module, test: ast.expr) -> bool | None:
        """What a condition gives on every target release, or None if the source does not say."""
        return bool(test.value) if isinstance(test, ast.Constant) else None

    def is_dead(self, module: Module, node: ast.AST) -> bool:
        for outer in module.ancestors(node):
            if isinstance(outer, ast.If) and node is not outer.test:
                outcome = self.outcome(module, outer.test)
                if outcome is not None and outcome != (node in outer.body):
                    return True
            node = outer
        return False
