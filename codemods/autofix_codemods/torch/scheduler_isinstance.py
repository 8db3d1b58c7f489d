"""torch's own schedulers are no longer instances of `_LRScheduler`.

They derive from `LRScheduler`, and `_LRScheduler` is now just one more subclass of it. The check
silently gives False, so the learning rate may never be stepped. `ReduceLROnPlateau` is an
`LRScheduler` too, though it never was an `_LRScheduler`.

Example:
    - isinstance(s, (_LRScheduler, ReduceLROnPlateau))
    + isinstance(s, (lr_scheduler.LRScheduler, ReduceLROnPlateau))

Safety:
    Safe: `ReduceLROnPlateau` is excluded again where the old check excluded it. A check that only
    meets the project's own subclasses of `_LRScheduler` still works, and is left alone.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    Symbol,
    can_repeat,
    change_call,
    last_name,
    replace,
    rule,
)

HOME = "torch.optim.lr_scheduler."


@rule(
    "scheduler-isinstance",
    group="torch",
    on=ast.Call,
    triggers=["_LRScheduler"],
    breaks_in="torch 2.0",
    is_silent=True,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if len(call.args) != 2 or last_name(call.func) not in ("isinstance", "issubclass"):
        return
    subject, classes = call.args
    listed = classes.elts if isinstance(classes, ast.Tuple) else [classes]
    named = {(facts.library_name(each) or "").removeprefix(HOME): each for each in listed}
    if "_LRScheduler" not in named or "LRScheduler" in named or _is_own(call, facts):
        return
    if _tells_them_apart(call, facts):
        return
    old, new, plateau = named["_LRScheduler"], Symbol(f"{HOME}LRScheduler"), "ReduceLROnPlateau"
    edit = replace(old, new)
    if plateau not in named:
        holes = {f"c{index}": new if each is old else each for index, each in enumerate(listed)}
        template = ", ".join(f"${hole}" for hole in holes)
        both = Code(
            "$call and not $test($x, $plateau)",
            test=call.func,
            x=subject,
            plateau=Symbol(HOME + plateau),
        )
        edit = change_call(call, values={classes: Code(template, **holes)}, around=both)
    message = "torch's own schedulers are no longer instances of `_LRScheduler`"
    if plateau in named or can_repeat(subject, facts):
        fix = Fix("the same schedulers pass the check", [edit], needs="torch 2.0")
        yield Finding(call, message, fix=fix)
    else:
        advice = f"Check for `LRScheduler`, which `{plateau}` passes too."
        yield Finding(call, message, advice=advice)


def _tells_them_apart(call: ast.Call, facts: Facts) -> bool:
    """Whether a later branch tests for `LRScheduler`, as only code for today's torch does."""
    branch: ast.AST = facts.module.statement(call)
    while isinstance(branch, ast.If) and branch.orelse:
        branch = branch.orelse[0]
        tested = ast.walk(branch.test) if isinstance(branch, ast.If) else ()
        if any(facts.library_name(part) == f"{HOME}LRScheduler" for part in tested):
            return True
    return False


def _is_own(call: ast.Call, facts: Facts) -> bool:
    """Whether it tests only classes of the project that derive from no torch scheduler."""
    subject = facts.site(call.args[0])
    classes: list[object] = [each.cls for each in facts.instances.of(subject)]
    if last_name(call.func) == "issubclass":
        sources = facts.instances.sources(subject)
        classes = [facts.names.resolve(each.module, each.node) for each in sources]
    return bool(classes) and all(
        isinstance(cls, Site)
        and isinstance(cls.node, ast.ClassDef)
        and None not in facts.classes.order(cls)
        and set(facts.classes.library_bases(cls)) <= {f"{HOME}_LRScheduler"}
        for cls in classes
    )
