"""Calls whose new spelling is a row of data."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from autofix.libraries.effects import can_reorder
from autofix.rewrite.code import Call, Operand, Symbol
from autofix.rewrite.edits import Edit, replace
from autofix.rewrite.templates import code
from autofix.rules.facts import Facts
from autofix.semantic.arguments import BoundArguments

_HOLE = re.compile(r"\$(\w+)")


@dataclass(frozen=True)
class CallRow:
    old: str
    """The name below `torch.`."""
    signature: str
    """It has the form that `bind` takes. A default that is written out is passed on."""
    new: str
    arguments: Sequence[str]
    """Templates over the old parameters. One whose parameter is omitted is left out."""
    needs: str
    breaks_in: str = ""

    @property
    def defaults(self) -> dict[str, str]:
        return dict(re.findall(r"(\w+)(?:\|\w+)*=([^\s,]+)", self.signature))

    def edit(self, call: ast.Call, given: BoundArguments, facts: Facts) -> Edit | None:
        """None if an argument is hidden, has no place in the new call, or cannot move there."""
        placed = [name for template in self.arguments for name in _HOLE.findall(template)]
        if given.hidden or not set(given) <= set(placed):
            return None
        moved = [(a, b) for a, b in combinations(given, 2) if placed.index(a) > placed.index(b)]
        if not all(can_reorder(given[a], given[b], facts).is_yes for a, b in moved):
            return None
        values: dict[str, Operand] = {name: code(text) for name, text in self.defaults.items()}
        values.update(given)
        positional: list[Operand] = []
        keywords: dict[str, Operand] = {}
        for template in self.arguments:
            keyword, value = re.findall(r"^(?:(\w+)=)?(.*)", template)[0]
            holes = _HOLE.findall(value)
            if not all(hole in values for hole in holes):
                continue
            operand = _folded(value, given, self.defaults) or code(
                value, **{hole: values[hole] for hole in holes}
            )
            if keyword:
                keywords[keyword] = operand
            else:
                positional.append(operand)
        return replace(call, Call(call, Symbol(self.new), positional, keywords))


def _folded(template: str, given: BoundArguments, defaults: dict[str, str]) -> str | None:
    """`a if $flag else b` is just `a` or `b` where the flag is a literal."""
    choice = re.fullmatch(r"(.+) if \$(\w+) else (.+)", template)
    if not choice or "$" in choice[1] + choice[3]:
        return None
    flag = given.literal(choice[2], defaults.get(choice[2]) == "True")
    return None if flag is ... else choice[1] if flag else choice[3]
