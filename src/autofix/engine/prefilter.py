"""Picks the few nodes of a file that a rule has to see, by the rule's trigger words."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence, Set
from functools import cache

from autofix.rules.rule import Rule
from autofix.semantic.module import Module

_RENAMED_OR_LAST = re.compile(r"[ \t\f]*(?:as\b|[#;)\\\r\n]|$)")


def triggers_in(module: Module, rule: Rule) -> set[str]:
    """Returns the rule's trigger words and operators that the file's code has."""
    words = {word.decode() for word in rule.trigger_words & module.words}
    return words.union(sign for sign in _signs(rule.triggers) if sign in module.code.text)


@cache
def _signs(triggers: tuple[str, ...]) -> list[str]:
    return [each for each in triggers if not each.isidentifier()]


def nodes_for(rule: Rule, module: Module, present: Set[str]) -> Sequence[ast.AST]:
    """Returns the nodes that a rule must see. `present` are its triggers that the file has."""
    lacks_word = rule.needs_word and rule.needs_word.encode() not in module.words
    if lacks_word and not module.has_star_import:
        return ()
    if rule.on == (ast.Module,):
        return [module.tree]
    if rule.triggers:
        lines = _lines_with(module, present | set(_aliases(module, present)))
    else:
        lines = range(1, len(module.source.lines) + 1)
    return [node for node in module.nodes_on(lines) if isinstance(node, rule.on)]


def _lines_with(module: Module, words: Set[str]) -> Sequence[int]:
    signs = module.lines_holding(word for word in words if not word.isidentifier())
    named = (module.lines_naming(word) for word in words if word.isidentifier())
    return sorted(set(signs).union(*named))


def _aliases(module: Module, words: Set[str]) -> Iterator[str]:
    """Yields the triggers' other names, from `import word as name` and `name = lib.word`."""
    texts = module.code.lines
    words = {word for word in words if word.isidentifier()}
    lines = {n for word in words for n in module.lines_naming(word) if _renames(texts[n - 1], word)}
    for node in module.nodes_on(sorted(lines)):
        if isinstance(node, ast.alias) and node.asname:
            if node.name.rpartition(".")[2] in words:
                yield node.asname
        elif isinstance(node, ast.Assign):
            word = getattr(node.value, "attr", None) or getattr(node.value, "id", "")
            if word in words:
                yield from (each.id for each in node.targets if isinstance(each, ast.Name))


def _renames(line: str, word: str) -> bool:
    """Whether the word may be followed by `as`, or end an assignment."""
    return any(map(_RENAMED_OR_LAST.match, line.split(word)[1:]))
