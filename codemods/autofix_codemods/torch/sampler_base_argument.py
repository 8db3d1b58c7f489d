"""`Sampler.__init__` no longer takes the data source.

The base class never used it, but required it until torch 2.1.

Example:
    - super().__init__(dataset)
    + super().__init__()

Safety:
    Safe, unless evaluating the argument may have an effect. For a target that includes a release
    which requires the argument, the call is removed instead: it never did anything.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Answer,
    Facts,
    Finding,
    Fix,
    Site,
    bind,
    change_call,
    constructions,
    is_pure,
    known,
    remove_statement,
    rule,
)

NAMES = ("torch.utils.data.Sampler", "torch.utils.data.sampler.Sampler")


@rule(
    "sampler-base-argument",
    group="torch",
    on=(ast.Call, ast.ClassDef),
    triggers=["Sampler"],
    breaks_in="torch 2.9",
)
def check(node: ast.Call | ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    for made in (each for each in constructions(node, facts) if each.library_class in NAMES):
        arguments = bind(call := made.call, made.signature("data_source"))
        if not arguments or "data_source" not in arguments:
            continue
        source, statement = arguments["data_source"], facts.parent(call)
        edit = change_call(call, remove=[source])
        if not facts.target_at(call).always_has("torch 2.1") and isinstance(statement, ast.Expr):
            edit = remove_statement(statement)
        requires = {"evaluating the argument has no effect": is_pure(source, facts)}
        fix = Fix("the data source was never used", [edit], requires)
        when = {"the call reaches no other base class": _is_last_base(node, facts)}
        yield Finding(
            call, "`Sampler.__init__` no longer takes the data source", fix=fix, when=when
        )


def _is_last_base(sampler: ast.AST, facts: Facts) -> Answer:
    """With a further base, here or in a subclass, `super()` may go on to that one."""
    if not isinstance(sampler, ast.ClassDef):
        return YES
    classes, own = facts.classes, facts.site(sampler)

    def adds_no_constructor(heir: Site) -> Answer:
        order = classes.own(heir)
        later = set(order[order.index(own) :]) - set(classes.own(own))
        return known(not any(classes.declared(each, "__init__") for each in later))

    return known(len(sampler.bases) == 1) & classes.subclasses(own).all(adds_no_constructor)
