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
from collections.abc import Callable, Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Symbol, literal, replace, rule

Release = tuple[int, int]
ORDERS: dict[type[ast.cmpop], tuple[str, Callable[[Release, Release], bool]]] = {
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
}
MINORS = {f"0.{minor}{patch}": minor for minor in range(10) for patch in ("", ".0")}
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
    bound = str(literal(test.comparators[0]))
    if len(test.ops) != 1 or type(test.ops[0]) not in ORDERS or bound not in MINORS:
        return
    read = test.left
    if isinstance(read, ast.Call) and facts.callee(read) == "builtins.float" and read.args:
        read = read.args[0]
    match read:
        case ast.Subscript(version, ast.Slice(None | ast.Constant(0), ast.Constant(3), None)):
            is_cut = True
        case version:
            is_cut = False
    sign, holds = ORDERS[type(test.ops[0])]
    if facts.library_name(facts.origin(version)) != "torchvision.__version__":
        return
    # The whole text "0.7.1" is above "0.7" and "0.7.0", which two numbers cannot tell.
    if (not is_cut and sign in ("<=", ">")) or (is_cut and bound.count(".") > 1):
        return
    meant = holds(facts.target.releases("torchvision")[-1], (0, MINORS[bound]))
    if facts.guards.outcome(facts.module, test) != meant:
        template = f'$tuple($map($int, $version.split(".")[:2])) {sign} (0, {MINORS[bound]})'
        fix = Fix(
            "older releases still take the branch that they took",
            [replace(test, Code(template, version=version, **BUILTINS))],
        )
        yield Finding(test, "this check takes today's torchvision for an old one", fix=fix)
