"""An array with axes no longer counts as a number, even if it has one element.

`int(np.random.choice(n, 1))` and `"%f" % a` raise a TypeError. The rule sees an array's axes only
where the call that makes it shows them.

Example:
    - index = int(np.where(labels == wanted)[0])
    + index = int(np.where(labels == wanted)[0].item())

Safety:
    Safe: both spellings fail on an array of any other size.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, replace, rule, safe
from autofix_codemods._written import callee
from autofix_codemods.numpy._ranks import MAKERS, rank

CONVERSIONS = ("builtins.float", "builtins.int")
# Each starts with a literal, which lets the search skip ahead quickly.
CONVERTING = (
    re.compile(r"t\((?:(?<=float\()|(?<=[ (=\[]int\())"),
    re.compile(r"% (?<=[\"'] % )"),
    re.compile(r"\] = (?<=\[[0-3]\] = )"),
)


@rule(
    "numpy-array-as-scalar",
    group="numpy",
    on=ast.Module,
    breaks_in="numpy 2.4",
    needs_word="numpy",
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    module = facts.module
    if module.words.isdisjoint(MAKERS):
        return
    lines = sorted({line for pattern in CONVERTING for line in module.lines_matching(pattern)})
    for node in module.nodes_on(lines):
        for value in _taken_as_numbers(node, facts):
            if rank(value, facts):
                edit = replace(value, Code("$array.item()", array=value))
                message = f"`{facts.text(value)}` is an array, which no longer converts to a number"
                yield Finding(value, message, fix=safe("it is the same number", edit))


def _taken_as_numbers(node: ast.AST, facts: Facts) -> list[ast.expr]:
    match node:
        case ast.Call(ast.Name("float" | "int"), [value]):
            return [value] if rank(value, facts) and callee(node, facts) in CONVERSIONS else []
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), values):
            kinds = re.findall(r"%[-+ #\d.]*([a-zA-Z])", template.replace("%%", ""))
            given = values.elts if isinstance(values, ast.Tuple) else [values]
            if len(kinds) == len(given):
                return [value for kind, value in zip(kinds, given, strict=True) if kind in "dfeg"]
        case ast.Assign([ast.Subscript() as element], value):
            holds_numbers = b"object" not in facts.module.words
            return [value] if holds_numbers and rank(element, facts) == 0 else []
    return []
