"""Picks the few nodes of a file that a rule has to see, by the rule's trigger words."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from autofix.rules.rule import Rule
from autofix.semantic.module import Module

_RENAMED_OR_LAST = re.compile(r"[ \t\f]*(?:as\b|[#;)\\\r\n]|$)")


class Prefilter:
    """The rules by their triggers, so that a rule costs nothing in a file that has none of them."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._untriggered = [index for index, rule in enumerate(rules) if not rule.triggers]
        self._by_word: dict[bytes, list[int]] = defaultdict(list)
        self._by_sign: dict[bytes, list[int]] = defaultdict(list)
        for index, rule in enumerate(rules):
            for trigger in rule.triggers:
                table = self._by_word if trigger.isidentifier() else self._by_sign
                table[trigger.encode()].append(index)

    def rules_for(self, module: Module) -> list[tuple[Rule, set[str]]]:
        """Returns the rules in their order, each with its triggers that the file's code has."""
        hits = [(word, self._by_word[word]) for word in self._by_word.keys() & module.words]
        hits += [(sign, rules) for sign, rules in self._by_sign.items() if sign in module.code.data]
        present = defaultdict(set, {index: set[str]() for index in self._untriggered})
        for trigger, rules in hits:
            for index in rules:
                present[index].add(trigger.decode())
        return [(self._rules[index], present[index]) for index in sorted(present)]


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
