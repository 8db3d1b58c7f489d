"""The findings for hooks that Lightning no longer calls, and does not complain of."""

import ast

from autofix.codemod import (
    UNKNOWN,
    YES,
    Answer,
    Facts,
    Finding,
    Fix,
    Site,
    all_of,
    function_around,
    is_of_self,
    is_super,
    known,
    proven,
    rename_function,
    unknown,
)

from ._age import dated, is_before
from ._library import CALLBACK, MODULE, base_of
from ._methods import ClassEdit, Method, free_name, mentions, versions

STEP_ENDS = {f"{stage}_step_end": f"{stage}_step" for stage in ("training", "validation", "test")}
STEP_ENDS["training_end"] = "training_step"
EPOCH_ENDS = {"validation_end": "validation_epoch_end", "test_end": "test_epoch_end"}
# For each hook: its successor with that one's own parameters, and whether it ran after that one.
MOVED = {
    "on_epoch_start": ("on_train_epoch_start", "", False),
    "on_epoch_end": ("on_train_epoch_end", "", True),
    "on_batch_start": ("on_train_batch_start", "batch, batch_idx", False),
    "on_batch_end": ("on_train_batch_end", "outputs, batch, batch_idx", True),
    "on_pretrain_routine_start": ("on_fit_start", "", True),
    "on_pretrain_routine_end": ("on_fit_start", "", True),
    "on_keyboard_interrupt": ("on_exception", "exception", False),
}
DROPPED = {
    "on_init_start": "Do its work before the trainer is made.",
    "on_init_end": "Do its work in `setup`.",
    "on_post_move_to_device": "Do its work in `on_fit_start`.",
    "on_post_performance_check": "Do its work in `on_validation_end`.",
    "configure_ddp": "Pass its options to `DDPStrategy`.",
    "tbptt_split_batch": "Loop over the splits in `training_step`, with manual optimization.",
}
MENDABLE = (*STEP_ENDS, *EPOCH_ENDS, *MOVED)


def skipped_hook(site: Site, facts: Facts) -> Finding | None:
    hook = Method.at(site, facts)
    if not hook or not hook.is_first(facts) or hook.role not in (MODULE, CALLBACK):
        return None
    name, fix = hook.node.name, None
    if name not in (*MOVED, *DROPPED) and (name not in MENDABLE or hook.role != MODULE):
        return None
    if _is_called(hook, facts):
        return None
    if name in MOVED:
        fix = _call_from_successor(hook, facts)
    elif name in STEP_ENDS:
        fix = _call_after_step(hook, facts)
    elif name in EPOCH_ENDS and not versions(hook.cls, EPOCH_ENDS[name], facts):
        (edit := ClassEdit(hook, facts)).rename(EPOCH_ENDS[name])
        fix = _fix(edit, {})
    advice = DROPPED.get(name, "" if fix else "Call it from the hook that follows it.")
    finding = Finding(hook.site, f"Lightning no longer calls `{name}`", fix=fix, advice=advice)
    calls = facts.references.attributes(name, ast.Load, site, of_self=False)
    is_idle = proven(not any(_may_call(each, hook, facts) for each in calls))
    # Releases 1.8 and 1.9 refused most of these hooks, so any code for Lightning 1 relied on them.
    return dated(
        finding.given({"the project does not call the hook itself": is_idle}), (2, 0), facts
    )


def are_skipped_hooks_mended(facts: Facts) -> Answer:
    if __name__ not in facts.memo:
        names = filter(facts.references.is_named, MENDABLE)
        sites = [site for name in names for site in facts.references.definitions(name, facts.file)]
        facts.memo[__name__] = all_of(_is_mended(site, facts.about(site)) for site in sites)
    answer: Answer = facts.memo[__name__]
    return answer


def _is_mended(site: Site, facts: Facts) -> Answer:
    found = skipped_hook(site, facts)
    if not found or (is_fault := all_of(found.when.values())).is_no:
        return YES
    is_safe = found.fix and found.fix.holds.is_yes and is_fault.is_yes and not found.changed_in
    return YES if is_safe else unknown(f"`{getattr(site.node, 'name', '')}` has no safe fix")


def _is_called(hook: Method, facts: Facts) -> bool:
    """A call from another such hook, as of `test_end`, does not show that it runs."""
    callers = (
        function_around(use)
        for use in mentions(hook.cls, hook.node.name, facts)
        if is_of_self(use.node)
    )
    return any(each and each.name not in MENDABLE for each in callers)


def _may_call(use: Site, hook: Method, facts: Facts) -> bool:
    if not isinstance(use.node, ast.Attribute) or is_super(use.node.value):
        return False
    classes = [cls for cls, _ in facts.instances.of(use.at(use.node.value))]
    return not classes or any(each in facts.classes.family(hook.cls).items for each in classes)


def _fix(edit: ClassEdit, claims: dict[str, Answer]) -> Fix:
    requires = {
        "every call and override of the method can be edited too": edit.is_complete,
        **claims,
    }
    return Fix(
        "the hook runs at the same point as before",
        edit.edits(),
        requires,
        needs="pytorch-lightning 2.0",
    )


def _call_from_successor(hook: Method, facts: Facts) -> Fix:
    name, edit = hook.node.name, ClassEdit(hook, facts)
    new, parameters, is_last = MOVED[name]
    hooks, claims = [new], {}
    if name.startswith("on_epoch") and _evaluates(hook, facts):
        # From 1.2 on, these two also ran for each validation and test.
        is_early = is_before((1, 2), facts)
        hooks += [new.replace("train", each) for each in ("validation", "test") if is_early.is_no]
        claims["the hook is meant for training only, as before Lightning 1.2"] = proven(
            not is_early.is_unknown
        )
    edit.add(*hook.without_super_calls())
    is_alone = len(mentions(hook.cls, name, facts)) == 1 + len([*hook.super_calls()])
    is_free = not mentions(hook.cls, new, facts) and base_of(hook.cls, facts).endswith(hook.role)
    if hooks == [new] and is_alone and is_free and not parameters and "routine" not in name:
        edit.add(rename_function(hook.node, new))
        return _fix(edit, claims)
    shared = ["trainer", "pl_module"] * (hook.role == CALLBACK)
    passed = [*shared, "batch"][: len(hook.node.args.args) - 1 if "batch" in name else len(shared)]
    call = f"{{self}}.{name}({', '.join(f'{{{each}}}' for each in passed)})"
    if name == "on_keyboard_interrupt":
        call = f"if isinstance({{exception}}, KeyboardInterrupt):\n    {call}"
    for each in hooks:
        edit.run_in(each, ", ".join(filter(None, [*shared, parameters])), call, last=is_last)
    claims["the hook returns nothing"] = proven(not hook.results)
    if name == "on_pretrain_routine_end":
        earlier = versions(hook.cls, "on_pretrain_routine_start", facts)
        claims["`on_pretrain_routine_start` is mended too"] = known(
            all(_is_called(e, facts) for e in earlier)
        )
    return _fix(edit, claims)


def _evaluates(hook: Method, facts: Facts) -> bool:
    steps = ("validation_step", "test_step")
    if hook.role == MODULE:
        return any(mentions(hook.cls, each, facts) for each in steps)
    return facts.references.is_named(*steps)


def _call_after_step(hook: Method, facts: Facts) -> Fix | None:
    """The step gets another name, so that code which calls it does not run the hook too."""
    name = STEP_ENDS[hook.node.name]
    steps = [each for each in versions(hook.cls, name, facts) if each.is_first(facts)]
    if len(steps) != 1 or hook.cls not in facts.classes.own(steps[0].cls):
        return None
    edit, new = ClassEdit(steps[0], facts), free_name(hook.cls, f"{name}_part", facts)
    takes = steps[0].node.args
    passed = [each.arg for each in takes.args[1:]]
    passed += [f"*{takes.vararg.arg}"] if takes.vararg else []
    call = f"{steps[0].owner}.{new}({', '.join(passed)})"
    edit.rename(new)
    edit.add_method(
        f"{name}({ast.unparse(takes)})", f"return {steps[0].owner}.{hook.node.name}({call})"
    )
    is_dp = facts.references.strings("dp", hook.site).items
    claims = {
        "the hook returns the step's result": proven(bool(hook.results) or name != "training_step"),
        "the hook does not expect the parts that `dp` gathered": UNKNOWN if is_dp else YES,
    }
    return _fix(edit, claims)
