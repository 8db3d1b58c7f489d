"""Whether a table of checkpoint names matters to what a program computes."""

from __future__ import annotations

import ast

from autofix.codemod import Facts, is_taken_from

_UNREAD_ATTRIBUTES = ("pretrained_model_archive_map", "pretrained_config_archive_map")
_DEEPEST = 4


def only_informs(at: ast.AST, facts: Facts, depth: int = 0) -> bool:
    """It ends up only in help texts, and in class attributes that the library no longer reads.

    `at` is an expression, or a name in an import.
    """
    if isinstance(at, ast.alias):
        return _all_reads_inform(at.asname or at.name, facts, depth)
    for outer in facts.ancestors(at):
        if isinstance(outer, ast.keyword) and outer.arg in ("help", "metadata"):
            return "choices" not in ast.unparse(outer)
        if isinstance(outer, ast.Assign) and isinstance(name := outer.targets[0], ast.Name):
            if isinstance(facts.parent(outer), ast.ClassDef):
                is_hook = name.id in (*_UNREAD_ATTRIBUTES, "load_tf_weights")
                return is_hook and not facts.project.holding(f"cls.{name.id}", f"self.{name.id}")
            return depth < _DEEPEST and _all_reads_inform(name.id, facts, depth + 1)
        if isinstance(outer, ast.stmt):
            break
    return False


def _all_reads_inform(name: str, facts: Facts, depth: int) -> bool:
    module = facts.module
    return not is_taken_from(name, facts) and all(
        only_informs(node, facts, depth)
        for node in module.nodes_on(module.lines_naming(name))
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
    )
