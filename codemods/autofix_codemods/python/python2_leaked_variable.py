"""In Python 2, the variable of a list comprehension stayed set after it.

Code that reads the name later now silently gets the value from before the comprehension. The fix
assigns the outer variable for each item, as Python 2 did. The leak may well have been a mistake,
but the old results came from it.

Example:
    - sizes = [width * 2 for width in widths]
    + sizes = [width * 2 for _width in widths if [width := _width]]
      head = Linear(width, 10)

Safety:
    Safe in a file that only Python 2 could run. A file with weaker signs gets a warning. A leak
    into a class body or into another comprehension is only reported.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Operand,
    known,
    leaked_reads,
    replace,
    rule,
)
from autofix_codemods.python._python2 import RAN_ON_PYTHON_2, says_python2

ADVICE = "Write a `for` loop to keep the old results, or give the variable another name."


@rule(
    "python2-leaked-variable",
    group="python",
    on=ast.ListComp,
    triggers=["for"],
    applies=says_python2,
    python2="differs",
)
def check(node: ast.ListComp, facts: Facts) -> Iterator[Finding]:
    names = dict.fromkeys(name for loop in node.generators for name in _bound_by(loop))
    leaked = {name: reads[0] for name in names if (reads := leaked_reads(name, facts.site(node)))}
    if not leaked:
        return
    is_free = not any(facts.occurrences(f"_{name}", node) for name in leaked)
    edit = replace(node, _leaking(node, list(leaked)))
    requires = {"the names that the edit adds are not in use": known(is_free)}
    yield Finding(
        node,
        f"this comprehension no longer leaves `{'`, `'.join(leaked)}` set",
        [
            Note(read, "in Python 2 this read the last item of the comprehension")
            for read in leaked.values()
        ],
        Fix("the variable gets each item, as it did in Python 2", [edit], requires),
        advice=ADVICE,
        when={RAN_ON_PYTHON_2: facts.dialect.is_python2},
    )


def _bound_by(loop: ast.comprehension) -> list[str]:
    names = (part for part in ast.walk(loop.target) if isinstance(part, ast.Name))
    return [each.id for each in names if isinstance(each.ctx, ast.Store)]


def _leaking(node: ast.ListComp, leaked: list[str]) -> Code:
    """The same comprehension, with a first condition that assigns the names and is always true."""
    clauses, operands = ["$item"], dict[str, Operand](item=node.elt)
    for i, loop in enumerate(node.generators):
        operands[f"target{i}"], operands[f"items{i}"] = _renamed(loop.target, leaked), loop.iter
        clauses.append(f"for $target{i} in $items{i}")
        if assigned := [f"{name} := _{name}" for name in _bound_by(loop) if name in leaked]:
            clauses.append(f"if [{', '.join(assigned)}]")
        for j, test in enumerate(loop.ifs):
            operands[f"test{i}_{j}"] = test
            clauses.append(f"if $test{i}_{j}")
    return Code(f"[{' '.join(clauses)}]", **operands)


def _renamed(target: ast.expr, leaked: list[str]) -> Operand:
    match target:
        case ast.Name(name) if name in leaked:
            return f"_{name}"
        case ast.Tuple(parts) | ast.List(parts):
            holes = {f"part{i}": _renamed(part, leaked) for i, part in enumerate(parts)}
            return Code(f"(${', $'.join(holes)}{',' * (len(parts) == 1)})", **holes)
    return target
