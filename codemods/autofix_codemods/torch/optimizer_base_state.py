"""An optimizer that skips `Optimizer.__init__` lacks state that its inherited methods need.

Wrappers such as Lookahead share the groups of another optimizer, and so never call the base
constructor. Today `zero_grad`, `state_dict` and `load_state_dict` read hook tables that only the
constructor, or unpickling, creates.

Example:
      def __init__(self, inner):
          self.param_groups, self.defaults = inner.param_groups, inner.defaults
    +     super().__setstate__({})

Safety:
    Safe: `__setstate__` creates the empty tables and touches no parameter group.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    insert_after,
    is_super,
    last_name,
    own_method,
    rule,
)

BASES = ("torch.optim.Optimizer", "torch.optim.optimizer.Optimizer")
NEED_THE_TABLES = ("zero_grad", "state_dict", "load_state_dict")
WAYS_TO_GET_THEM = ("__init__", "__setstate__", "__dict__", "_optimizer_step_pre_hooks")


@rule(
    "optimizer-base-state",
    group="torch",
    on=ast.ClassDef,
    triggers=["Optimizer"],
    breaks_in="torch 2.0",
)
def check(wrapper: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    constructor = own_method(facts.site(wrapper), "__init__")
    if not constructor or len(wrapper.bases) != 1:
        return
    base = wrapper.bases[0]
    if facts.library_name(base) not in BASES or own_method(facts.site(wrapper), "__getattr__"):
        return
    if any(last_name(node) in WAYS_TO_GET_THEM for node in ast.walk(constructor)):
        return
    if facts.occurrences("_optimizer_state_dict_pre_hooks", wrapper):
        return
    inherited = [name for name in NEED_THE_TABLES if _is_inherited(name, wrapper, facts)]
    if not inherited:
        return
    message = (
        f"`{wrapper.name}` skips `Optimizer.__init__`, so the inherited `{inherited[0]}` fails"
    )
    at = next(iter(constructor.args.args), base)
    if at is base or any(isinstance(node, ast.Return) for node in ast.walk(constructor)):
        yield Finding(at, message, advice="Call `super().__setstate__({})` before it returns.")
        return
    named = facts.occurrences("defaults", constructor)
    is_set = any(isinstance(each, ast.Attribute) and type(each.ctx) is ast.Store for each in named)
    state = "{}" if is_set or own_method(facts.site(wrapper), "defaults") else '{"defaults": {}}'
    edit = insert_after(constructor.body[-1], Code(f"super().__setstate__({state})"))
    yield Finding(
        at,
        message,
        fix=Fix("the added call only creates the optimizer's empty tables of hooks", [edit]),
    )


def _is_inherited(name: str, wrapper: ast.ClassDef, facts: Facts) -> bool:
    for node in facts.occurrences(name, wrapper):
        if isinstance(node, ast.Attribute):
            if is_super(node.value) or facts.library_name(node.value) in BASES:
                return True
            if isinstance(node.ctx, ast.Store):
                return False
    return own_method(facts.site(wrapper), name) is None
