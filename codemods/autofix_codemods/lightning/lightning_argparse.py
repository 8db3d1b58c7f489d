"""`add_argparse_args` and `from_argparse_args` are gone from Lightning's trainer and data modules.

Shell scripts still pass `--gpus`, and the code reads `args.gpus`. So the flags of Lightning 1 are
declared with their old defaults, and are translated when the trainer is made.

Example:
    - parser = Trainer.add_argparse_args(parser)
    + parser = add_trainer_arguments(parser)
    - trainer = Trainer.from_argparse_args(args, callbacks=callbacks)
    + trainer = trainer_from_arguments(Trainer, args, callbacks=callbacks)

Safety:
    Safe, unless the result depends on a release that nothing tells: `max_steps` was None before
    1.5, and some flags reached the trainer only before 1.0.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Answer,
    Facts,
    Finding,
    Fix,
    Library,
    Operand,
    Site,
    change_call,
    flags_of,
    is_super,
    proven,
    provider,
)

from ._age import is_before
from ._library import DATA, is_class, package_of, restored
from ._rules import starting_rule

ADD, MAKE = "add_argparse_args", "from_argparse_args"
# Not every release had these flags, so a project may have declared them itself.
NOT_ALWAYS = """accelerator amp_backend checkpoint_callback detect_anomaly devices
    distributed_backend enable_checkpointing enable_model_summary enable_progress_bar
    gradient_clip_algorithm limit_predict_batches limit_test_batches limit_train_batches
    limit_val_batches log_every_n_steps max_time overfit_batches plugins progress_bar_refresh_rate
    stochastic_weight_avg strategy sync_batchnorm terminate_on_nan tpu_cores truncated_bptt_steps
    weights_summary""".split()
BEFORE_1_0 = """early_stop_callback default_save_path gradient_clip max_nb_epochs overfit_pct
    use_amp train_percent_check val_percent_check test_percent_check""".split()


@starting_rule("lightning-argparse", __doc__, on=ast.Call, triggers=[ADD, MAKE], breaks_in="2.0")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if not isinstance(call.func, ast.Attribute) or (name := call.func.attr) not in (ADD, MAKE):
        return
    owner = call.func.value
    if not is_class(base := _provider(facts.site(owner), name, facts), "Trainer", DATA):
        return
    message, package = f"`{name}` was removed", package_of(base)
    if is_super(owner) or not call.args:
        yield Finding(call, message, advice="Declare the flags, and pass their values on.")
        return
    unused = [each.value for each in call.keywords if name == ADD]
    requires: dict[str, Answer] = {}
    if base.endswith(DATA):
        new = restored(
            "trainer.add_init_arguments" if name == ADD else "trainer.init_from_arguments"
        )
        edit = change_call(call, callee=new, prepend=[owner], remove=unused)
    elif name == ADD:
        new = restored("trainer.add_trainer_arguments", package)
        edit = change_call(call, callee=new, remove=unused, add=_own_flags(facts))
        is_clear = not (is_before((1, 5), facts).is_unknown and _tests_max_steps(facts))
        requires["`max_steps` was -1 by default, as from Lightning 1.5 on"] = proven(is_clear)
    else:
        new = restored("trainer.trainer_from_arguments", package)
        edit = change_call(call, callee=new, prepend=[owner])
        is_clear = is_before((1, 0), facts).is_no or _declared(facts).isdisjoint(BEFORE_1_0)
        requires["no flag that only Lightning 0.x had is meant for the trainer"] = proven(is_clear)
    fix = Fix(
        "the parser gets the same flags, with the same effects",
        [edit],
        requires,
        needs="pytorch-lightning 2.0",
    )
    yield Finding(call, message, fix=fix)


def _provider(owner: Site, name: str, facts: Facts) -> str:
    """The library class from which a call on a class gets the method."""
    classes = (
        [facts.classes.around(owner)]
        if is_super(owner.node)
        else facts.instances.classes_named(owner)
    )
    found = {
        provider(c, name, facts, is_super(owner.node)) if isinstance(c, Site) else c
        for c in classes
    }
    only = found.pop() if len(found) == 1 else None
    return only.name if isinstance(only, Library) else ""


def _declared(facts: Facts) -> set[str]:
    calls = facts.references.method_calls("add_argument", facts.file)
    return {flag.removeprefix("--") for call in calls for flag in flags_of(call.node)}


def _own_flags(facts: Facts) -> dict[str, Operand]:
    """The arguments that fit the flags to the project, and to its release."""
    own = ", ".join(f'"{name}"' for name in NOT_ALWAYS if name in _declared(facts))
    given: dict[str, Operand] = {"without": f"[{own}]"} if own else {}
    if is_before((1, 2), facts).is_yes:
        given["max_epochs"] = "1000"
    if is_before((1, 5), facts).is_yes and _tests_max_steps(facts):
        given["max_steps"] = "None"
    return given


def _tests_max_steps(facts: Facts) -> bool:
    reads = facts.references.attributes("max_steps", ast.Load, facts.file)
    return any(not isinstance(each.module.parent(each.node), ast.keyword) for each in reads)
