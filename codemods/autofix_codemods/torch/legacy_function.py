"""An autograd `Function` can no longer be instantiated and called.

`forward` and `backward` must be static, and the function is called as `F.apply(x)`. What the
constructor took becomes arguments of `forward`, for each of which `backward` returns None.

Example:
    - y = Reverse(scale)(x)
    + y = Reverse.apply(x, scale)

Safety:
    Safe where the constructor only stores its arguments and every use of the class is in sight.
    State that is kept from one call to the next has no place in the new form, and is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import YES, Facts, Finding, Fix, Note, rule
from autofix_codemods.torch._legacy_edits import edits
from autofix_codemods.torch._legacy_uses import Obstacle, uses_of

BASES = ("Function", "InplaceFunction")


@rule("legacy-function", group="torch", on=ast.ClassDef, triggers=BASES, breaks_in="torch 1.5")
def check(function: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    if not any(
        base.startswith("torch.autograd.") and base.rpartition(".")[2] in BASES
        for base in facts.classes.library_bases(facts.site(function))
    ):
        return
    if facts.classes.member(facts.site(function), "__call__"):
        return
    uses = uses_of(facts.site(function), facts)
    called = [use for use in uses if use.is_called]
    if not called:
        return
    at, notes = called[0].site, [Note(function.bases[0], "the function is defined here")]
    message = f"an instance of the autograd function `{function.name}` cannot be called"
    try:
        why = "the same values reach `forward` and `backward`"
        requires = {"the class has no other uses": uses.all(lambda use: YES)}
        fix = Fix(why, edits(function, uses.items, facts), requires)
    except Obstacle as obstacle:
        advice = (
            f"Make `forward` and `backward` static, and call `{function.name}.apply`. "
            f"No edit is offered, since {obstacle.reason}."
        )
        yield Finding(at, message, [*notes, Note(obstacle.at, obstacle.reason)], advice=advice)
    else:
        yield Finding(at, message, notes, fix)
