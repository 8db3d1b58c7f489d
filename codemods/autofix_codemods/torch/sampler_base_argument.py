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

from autofix.codemod import Facts, Finding, bind, change_call, remove_statement, rule, safe, unsafe
from autofix_codemods.torch._calls import has_effects
from autofix_codemods.torch._classes import calls_and_base_constructors, class_around, construction

NAMES = ("torch.utils.data.Sampler", "torch.utils.data.sampler.Sampler")


@rule(
    "sampler-base-argument",
    group="torch",
    on=ast.Module,
    triggers=["Sampler"],
    breaks_in="torch 2.9",
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for call in calls_and_base_constructors(["Sampler"], facts):
        made, around = construction(call, facts), class_around(call, facts)
        # With a second base, `super()` may reach that one's constructor.
        if not made or made.library_class not in NAMES or (around and len(around.bases) > 1):
            continue
        arguments = bind(call, made.signature("data_source"))
        if not arguments or "data_source" not in arguments:
            continue
        if around and _may_reach_a_mixin(around, facts):
            continue
        source, statement = arguments["data_source"], facts.parent(call)
        edit = change_call(call, remove=[source])
        if not facts.target_at(call).always_has("torch 2.1") and isinstance(statement, ast.Expr):
            edit = remove_statement(statement)
        make = unsafe if has_effects(source, facts) else safe
        fix = make("the data source was never used, and evaluating it has no effect", edit)
        yield Finding(call, "`Sampler.__init__` no longer takes the data source", fix=fix)


def _may_reach_a_mixin(sampler: ast.ClassDef, facts: Facts) -> bool:
    """In a subclass with a further base, `super()` goes on to that one."""
    classes, own = facts.classes, facts.site(sampler)
    for heir in classes.subclasses(own):
        order = classes.own(heir)
        later = set(order[order.index(own) :]) - set(classes.own(own))
        if any(classes.declared(each, "__init__") for each in later):
            return True
    return False
