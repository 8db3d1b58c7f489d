"""Tells which results of a `forward` the backward that is assumed to follow it starts from."""

from __future__ import annotations

import ast

from autofix.inference import autodiff
from autofix.inference.conditions import DOUBTFUL, PathCondition
from autofix.inference.tables.training import is_truth_name, is_whole_loss_name
from autofix.inference.values import Function, GraphNode, Reference
from autofix.semantic.scopes import parameters
from autofix.semantic.syntax import last_name


def roots(function: Function, results: autodiff.Operands) -> list[tuple[GraphNode, PathCondition]]:
    """A model that takes labels and returns its loss may return the rest only to be looked at."""
    takes_labels = any(is_truth_name(each.arg) for each in parameters(function.node.args))
    if takes_labels and (losses := {ref for ref, _ in results if _is_loss(ref)}):
        results = [(ref, when if ref in losses else when | DOUBTFUL) for ref, when in results]
    return autodiff.edges(results)


def _is_loss(result: Reference) -> bool:
    """Whether the expression that made it, or the variable that took it, is named so."""
    site = result.obj.site
    if site is None or not result.obj.meta.graph_nodes or not isinstance(site.node, ast.expr):
        return False
    names = [site.node.func] if isinstance(site.node, ast.Call) else []
    if isinstance(statement := site.module.parent(site.node), ast.Assign):
        names += statement.targets
    return any(is_whole_loss_name(last_name(each)) for each in names)
