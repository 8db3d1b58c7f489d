"""Looks for a word in all the project's files."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator

from autofix.codemod import Facts


def project_says(facts: Facts, words: Collection[str]) -> bool:
    return any(facts.project.mentioning(word) for word in words)


def project_nodes(word: str, facts: Facts) -> Iterator[tuple[Facts, ast.AST]]:
    """Every node of the project on a line that holds `word`, with the facts of its file."""
    for path in facts.project.mentioning(word):
        if module := facts.project.module(path):
            there = facts if module is facts.module else Facts(facts.project, module, facts.target)
            yield from ((there, node) for node in module.nodes_on(module.lines_holding([word])))


def project_defines(name: str, facts: Facts) -> bool:
    """Whether some function, or some attribute that is assigned, has this name."""
    for _, node in project_nodes(name, facts):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            return True
        if isinstance(node, ast.Attribute) and node.attr == name and type(node.ctx) is ast.Store:
            return True
    return False


def project_takes(function: str, keyword: str, facts: Facts) -> bool:
    """Whether a function of that name has the parameter."""
    return any(
        isinstance(node, ast.FunctionDef)
        and node.name == function
        and keyword in (each.arg for each in (*node.args.args, *node.args.kwonlyargs))
        for _, node in project_nodes(keyword, facts)
    )
