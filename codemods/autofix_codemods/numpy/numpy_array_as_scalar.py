"""An array with axes no longer counts as a number, even if it has one element.

`int(np.random.choice(n, 1))` and `"%f" % a` raise a TypeError. The rule sees an array's axes only
where the call that makes it shows them.

Example:
    - index = int(np.where(labels == wanted)[0])
    + index = int(np.where(labels == wanted)[0].item())

Safety:
    Safe: both spellings fail on an array of any other size.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Symbol, observed, replace, rule, safe
from autofix_codemods.numpy._ranks import MAKERS, rank

MESSAGE = "`{}` is an array, which no longer converts to a number"
CONVERSIONS = ("builtins.float", "builtins.int")
# Each starts with a literal, which lets the search skip ahead quickly.
CONVERTING = (
    re.compile(r"t\((?:(?<=float\()|(?<=[^\w.]int\())"),
    re.compile(r"""%(?:(?<=[\s"']\s%)|(?<=[^\s(\[,=]["']%))"""),
    re.compile(r"\](?:(?<=\[[0-3]\])|(?<=\s\])) ?=(?!=)"),
)


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    refused = (
        r"only 0-dimensional arrays can be|, not numpy.ndarray$|array element with a sequence\.$"
    )
    for node in observed.failing(failure, refused, facts):
        match node, facts.parent(node):
            case ast.Subscript(ctx=ast.Store()), ast.Assign(value=stored):
                values = [stored]
            case ast.BinOp(_, ast.Mod(), shown), _:
                values = shown.elts if isinstance(shown, ast.Tuple) else [shown]
            case _:
                values = observed.arguments(node)
        held = {value: observed.value(value, failure) for value in values}
        arrays = [value for value, seen in held.items() if seen and seen.kind == "ndarray"]
        unseen = [v for v, seen in held.items() if not seen and not isinstance(v, ast.Constant)]
        for group in [arrays] if arrays else [[each] for each in unseen]:
            # Another call may bring a plain number, which has no `item`.
            squeeze = Symbol("numpy.squeeze")
            edits = [replace(v, Code("$squeeze($array)", squeeze=squeeze, array=v)) for v in group]
            message = MESSAGE.format(facts.text(group[0]))
            yield Finding(group[0], message, fix=safe("it is the same number", *edits))


@rule(
    "numpy-array-as-scalar",
    group="numpy",
    on=ast.Module,
    breaks_in="numpy 2.4",
    needs_word="numpy",
    explain=explain,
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
                message = MESSAGE.format(facts.text(value))
                yield Finding(value, message, fix=safe("it is the same number", edit))


def _taken_as_numbers(node: ast.AST, facts: Facts) -> list[ast.expr]:
    match node:
        case ast.Call(ast.Name("float" | "int"), [value]):
            return [value] if rank(value, facts) and facts.callee(node) in CONVERSIONS else []
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), values):
            kinds = re.findall(r"%[-+ #\d.]*([a-zA-Z])", template.replace("%%", ""))
            given = values.elts if isinstance(values, ast.Tuple) else [values]
            if len(kinds) == len(given):
                return [value for kind, value in zip(kinds, given, strict=True) if kind in "dfeg"]
        case ast.Assign([ast.Subscript() as element], value):
            holds_numbers = b"object" not in facts.module.words
            return [value] if holds_numbers and rank(element, facts) == 0 else []
    return []
