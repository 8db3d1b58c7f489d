"""`hparams` can no longer be assigned in a Lightning module or data module.

`save_hyperparameters` stores the same entries, and writes them into checkpoints as before.

Example:
    - self.hparams = args
    + self.save_hyperparameters(args)

Safety:
    `self.hparams` is a copy, as it has been in a module since 0.8. So the fix is unsafe if the code
    may be older, or is a data module, and then changes the original or calls `vars` on the copy.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    can_follow,
    function_around,
    is_of_self,
    last_name,
    operation_on,
    proven,
    replace_statement,
)

from ._library import DATA, MODULE, role_of
from ._methods import mentions
from ._rules import starting_rule


@starting_rule(
    "lightning-hparams", __doc__, on=ast.Attribute, triggers=["hparams"], breaks_in="1.3"
)
def check(target: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    if target.attr != "hparams" or not isinstance(target.ctx, ast.Store):
        return
    classes = _classes(facts.site(target), facts)
    roles = {role_of(cls, facts) for cls in classes}
    if roles not in ({MODULE}, {DATA}) or any(facts.classes.member(c, "hparams") for c in classes):
        return
    message, since = "`hparams` can no longer be assigned", "1.4" if DATA in roles else "1.3"
    match facts.parent(target):
        case (ast.Assign([_], value) | ast.AnnAssign(_, _, ast.expr() as value)) as statement:
            # A data module's were not logged, and would clash with the model's.
            text = f"$owner.save_hyperparameters($value{', logger=False' * (DATA in roles)})"
            edit = replace_statement(statement, Code(text, owner=target.value, value=value))
            was_copy = MODULE in roles and facts.predates("pytorch-lightning 0.8").is_no
            is_same = was_copy or not _needs_original(classes[0], target, value, facts)
            fix = Fix(
                "`save_hyperparameters` stores the same entries",
                [edit],
                {"`hparams` may be a copy of the assigned object": proven(is_same)},
                needs="pytorch-lightning 1.4" if DATA in roles else "pytorch-lightning 0.8",
            )
            yield Finding(target, message, fix=fix, breaks_in=f"pytorch-lightning {since}")
        case _:
            yield Finding(target, message, advice="Pass the value to `save_hyperparameters`.")


def _classes(target: Site, facts: Facts) -> list[Site]:
    assert isinstance(target.node, ast.Attribute)
    if is_of_self(target.node):
        return [*filter(None, [facts.classes.around(target)])]
    made = facts.instances.of(target.at(target.node.value))
    return [cls for cls, _ in made if isinstance(cls, Site)]


def _needs_original(cls: Site, target: ast.Attribute, value: ast.expr, facts: Facts) -> bool:
    uses = [each for each in mentions(cls, "hparams", facts) if is_of_self(each.node)]
    around = (last_name(each.module.parent(each.node)) for each in uses)
    if "__dict__" in around or "vars" in map(operation_on, uses):
        return True
    function = function_around(facts.site(target))
    named = facts.occurrences(last_name(value), function) if isinstance(value, ast.Name) else []
    return any(
        isinstance(getattr(facts.parent(each), "ctx", None), ast.Store)
        and can_follow(facts.site(each), facts.site(target))
        for each in named
        if isinstance(each, ast.Name)
    )
