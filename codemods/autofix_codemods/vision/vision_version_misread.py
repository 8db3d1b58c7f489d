"""A check that reads three characters of `torchvision.__version__` takes 0.28 for 0.2.

It then picks the branch for old releases, whose imports are gone. Comparing the version as text or
as a float fails in the same way from 0.10 on. The fix compares its first two numbers.

Example:
    - if float(torchvision.__version__[:3]) < 0.7:
    + if tuple(map(int, torchvision.__version__.split(".")[:2])) < (0, 7):

Safety:
    Safe: up to 0.9 the check gives what it gave.
"""

import ast
import operator
import re
from collections.abc import Callable, Iterator

from autofix.codemod import Code, Facts, Finding, Symbol, replace, rule, safe
from autofix_codemods._written import written

Release = tuple[int, int]
ORDERS: dict[type[ast.cmpop], tuple[str, Callable[[Release, Release], bool]]] = {
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
}
BUILTINS = {name: Symbol(f"builtins.{name}") for name in ("tuple", "map", "int")}


@rule(
    "vision-version-misread",
    group="vision",
    on=ast.Compare,
    triggers=["__version__"],
    breaks_in="torchvision 0.10",
    needs_word="torchvision",
)
def check(test: ast.Compare, facts: Facts) -> Iterator[Finding]:
    bound = re.fullmatch(r"0\.(\d)(\.0)?", str(getattr(test.comparators[0], "value", "")))
    if len(test.ops) != 1 or type(test.ops[0]) not in ORDERS or not bound:
        return
    read = test.left
    if isinstance(read, ast.Call) and facts.callee(read) == "builtins.float" and read.args:
        read = read.args[0]
    is_cut = isinstance(read, ast.Subscript) and facts.text(read.slice) in (":3", "0:3")
    version = read.value if isinstance(read, ast.Subscript) and is_cut else read
    sign, holds = ORDERS[type(test.ops[0])]
    if facts.library_name(written(version, facts)) != "torchvision.__version__":
        return
    # The whole text "0.7.1" is above "0.7" and "0.7.0", which two numbers cannot tell.
    if (not is_cut and sign in ("<=", ">")) or (is_cut and bound[2]):
        return
    meant = holds(facts.target.releases("torchvision")[-1], (0, int(bound[1])))
    if facts.guards.outcome(facts.module, test) != meant:
        template = f'$tuple($map($int, $version.split(".")[:2])) {sign} (0, {bound[1]})'
        fix = safe(
            "older releases take the same branch",
            replace(test, Code(template, version=version, **BUILTINS)),
        )
        yield Finding(test, "this check takes today's torchvision for an old one", fix=fix)
