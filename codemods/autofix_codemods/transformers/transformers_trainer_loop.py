"""A training loop that was copied from `Trainer` calls private steps that expect more today.

`training_step` divides the loss by `current_gradient_accumulation_steps`, which only the library's
loop sets. A new `TrainerState` has its own intervals, so that the loop silently logs, evaluates and
saves every 500 steps, and it lacks the callbacks' states that saving needs.
`_maybe_log_save_evaluate` takes more arguments.

Example:
      self.state.max_steps = max_steps
    + self.state.compute_steps(self.args, self.state.max_steps)
    + self.current_gradient_accumulation_steps = self.args.gradient_accumulation_steps
      for inputs in loader:
          loss += self.training_step(model, inputs)

Safety:
    Safe. A loop that wraps the model for several processes by `args.local_rank` gets a warning.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    add_block,
    bind,
    change_call,
    function_around,
    insert_after,
    is_of_self,
    is_plain,
    last_name,
    method,
)

from ._gate import library_rule
from ._trainer_classes import calls_the_library, super_calls, trainers_with

STEP, REPORT, COUNT = (
    "training_step",
    "_maybe_log_save_evaluate",
    "current_gradient_accumulation_steps",
)
_OLD_REPORTS = (
    "tr_loss, model, trial, epoch, ignore_keys_for_eval=",
    "tr_loss, grad_norm, model, trial, epoch, ignore_keys_for_eval",
)


@library_rule(
    "transformers-trainer-loop",
    __doc__,
    on=ast.Call,
    triggers=[STEP, REPORT, "TrainerState", "DistributedDataParallel"],
    breaks_in="4.6",
    needs_texts=("Trainer",),
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if method(call) == STEP:
        yield from _step(call, facts)
    elif method(call) == REPORT and calls_the_library(call, facts):
        yield from _report(call)
    elif last_name(call.func) in ("TrainerState", "DistributedDataParallel") and (
        trainers := trainers_with(facts.classes.around(facts.site(call)), facts)
    ):
        if facts.callee(call).startswith("transformers."):
            yield from _state(call, trainers, facts)
        elif facts.callee(call).startswith("torch.") and facts.occurrences("local_rank", call):
            message = "`args.local_rank` stays -1 under `torchrun`, so the model is not wrapped"
            advice = "Launch with `torch.distributed.launch`, or use `args.local_process_index`."
            yield Finding(call, message, (), None, "warning", advice, "transformers 5.0")


def _step(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    assert isinstance(call.func, ast.Attribute)
    loops = [each for each in facts.ancestors(call) if isinstance(each, ast.For | ast.While)]
    function, owner = function_around(facts.site(call)), call.func.value
    if not (loops and is_plain(owner)) or (function and function.name == STEP):
        return
    cls = facts.classes.around(facts.site(call)) if is_of_self(call.func) else None
    own = filter(None, (facts.classes.member(each, STEP) for each in trainers_with(cls, facts)))
    is_reached = calls_the_library(call, facts) or any(super_calls(each, STEP) for each in own)
    if is_reached and not facts.occurrences(COUNT):
        code = Code(f"$trainer.{COUNT} = $trainer.args.gradient_accumulation_steps", trainer=owner)
        edit = add_block(facts.site(loops[-1] if cls else facts.module.statement(call)), code)
        fix = Fix("the loss is divided by the same number", [edit])
        message = f"`{STEP}` needs `{COUNT}`, which only the library's loop sets"
        yield Finding(loops[-1], message, fix=fix, breaks_in="transformers 4.55")


def _report(call: ast.Call) -> Iterator[Finding]:
    is_written_out = not any(isinstance(each, ast.Starred) for each in call.args)
    given = next(filter(None, (bind(call, each) for each in _OLD_REPORTS)), None)
    if given and is_written_out and all(each.arg for each in call.keywords):
        named = {given[name]: name for name in given if given[name] in call.args[1:]}
        new = {
            n: "None" for n in ("grad_norm", "ignore_keys_for_eval", "start_time") if n not in given
        }
        edit = change_call(call, named=named, add=new)
        fix = Fix("the new arguments only add to the log", [edit], needs="transformers 4.47")
        message = f"`{REPORT}` takes more arguments, in another order"
        yield Finding(call, message, fix=fix, breaks_in="transformers 4.47")


def _state(call: ast.Call, trainers: list[Site], facts: Facts) -> Iterator[Finding]:
    made, function = facts.parent(call), function_around(facts.site(call))
    if not (function and isinstance(made, ast.Assign) and is_of_self(made.targets[0])):
        return
    if last_name(made.targets[0]) != "state":
        return
    settings = (
        n for name in ("compute_steps", "save_steps") for n in facts.occurrences(name, function)
    )
    if not any(
        last_name(vars(each).get("value", each)) in ("state", "save_steps") for each in settings
    ):
        named = (facts.parent(each) for each in facts.occurrences("max_steps", function))
        totals = [s for s in named if isinstance(s, ast.Assign) and _is_total(s.targets[0])]
        total = "self.state.max_steps" if totals else "self.args.max_steps"
        edit = insert_after(
            [made, *totals][-1], Code(f"self.state.compute_steps(self.args, {total})")
        )
        fix = Fix(
            "the intervals in the training arguments apply again", [edit], needs="transformers 4.49"
        )
        message = "a new `TrainerState` logs, evaluates and saves every 500 steps"
        yield Finding(made, message, fix=fix, breaks_in="transformers 4.32", is_silent=True)
    savers = [facts.classes.member(each, "_save_checkpoint") for each in trainers]
    is_saved = any(not each or super_calls(each, "_save_checkpoint") for each in savers)
    if is_saved and not facts.occurrences("stateful_callbacks", function):
        edit = change_call(call, add={"stateful_callbacks": "self.state.stateful_callbacks"})
        fix = Fix("only the saved state gets more entries", [edit], needs="transformers 4.41")
        message = "`Trainer` cannot save a `TrainerState` that lacks the callbacks' states"
        yield Finding(call, message, fix=fix, breaks_in="transformers 4.45")


def _is_total(target: ast.expr) -> bool:
    return ast.unparse(target) == "self.state.max_steps"
