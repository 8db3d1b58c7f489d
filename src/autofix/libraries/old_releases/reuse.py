"""Decides whether copied code may take a definition from today's release."""

from __future__ import annotations

import ast

from autofix.libraries.old_releases.likeness import is_same
from autofix.libraries.old_releases.pairs import Pair
from autofix.libraries.old_releases.state import is_rebound, writers
from autofix.libraries.old_releases.successors import successor
from autofix.releases.definitions import Place
from autofix.releases.module_text import dotted_name
from autofix.releases.source_api import Function


def reusable(pair: Pair, place: Place, asked: str = "") -> str | None:
    """Today's path of an old definition, unless that has changed in a way which shows."""
    if (key := (reusable, place, asked)) not in pair.memo:
        pair.memo[key] = _reusable(pair, place, asked)
    path: str | None = pair.memo[key]
    return path


def _reusable(pair: Pair, place: Place, asked: str) -> str | None:
    found = successor(pair, place, asked)
    if not (found and found.proof):
        return None
    node, new = place.node, pair.new
    now = new.find(found.name) if new else Place("unknown")
    has_changed = bool(new and now.node and not is_same(pair.old, place, new, now))
    if isinstance(node, Function):
        # A library promises nothing about its private functions.
        return None if has_changed and place.name.startswith("_") else found.name
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        text = pair.old.module(place.module)
        if text and (is_rebound(text, place.name) or writers(text, place.name)):
            return found.name
        if _makes_logger(node.value) or (has_changed and _is_literal(node.value)):
            return None
    return found.name


def _makes_logger(value: ast.expr) -> bool:
    called = dotted_name(value.func) if isinstance(value, ast.Call) else ""
    return called.endswith(("getLogger", "get_logger"))


def _is_literal(value: ast.expr) -> bool:
    return not any(isinstance(node, ast.Name) for node in ast.walk(value))
