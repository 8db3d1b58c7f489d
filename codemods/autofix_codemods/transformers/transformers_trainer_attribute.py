"""`Trainer` has lost `tokenizer`, `is_world_master`, its mixed-precision flags and private steps.

Subclasses that copied `training_step` test `self.use_amp` and `self.use_apex`. Accelerate does that
work now.

Example:
    - self.tokenizer.save_pretrained(folder)
    + self.processing_class.save_pretrained(folder)

Safety:
    The renames are safe. Writing `False` for a flag is unsafe, as it holds only without `fp16` and
    sharding. So is `evaluation_loop` for `prediction_loop`. The rest is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import UNKNOWN, Code, Facts, Finding, Fix, replace

from ._gate import library_rule
from ._objects import TRAINER, instances, is_instance, is_missing

RENAMED = {
    "tokenizer": ("5.0", "processing_class", "4.46"),
    "is_world_master": ("4.0", "is_world_process_zero", "3.1"),
    "is_local_master": ("4.0", "is_local_process_zero", "3.1"),
    "global_step": ("3.4", "state.global_step", "3.4"),
}
FLAGS = {
    "use_amp": "4.20",
    "use_cuda_amp": "4.35",
    "use_cpu_amp": "5.0",
    "use_apex": "5.0",
    "do_grad_scaling": "4.35",
    "sharded_dpp": "4.4",
    "fsdp": "4.36",
}
GONE = {
    "scaler": ("4.35", "Call `self.accelerator.backward(loss)`, which scales the loss."),
    "sharded_ddp": ("4.35", "fairscale is no longer supported; drop its branches."),
    "_rotate_checkpoints": ("5.2", "Call `transformers.trainer_utils.rotate_checkpoints`."),
    "_pad_across_processes": ("4.31", "Call `self.accelerator.pad_across_processes`."),
    "_nested_gather": ("5.2", "Call `self.accelerator.gather`."),
}
NAMES = ("prediction_loop", *RENAMED, *FLAGS, *GONE)


@library_rule(
    "transformers-trainer-attribute",
    __doc__,
    on=ast.Attribute,
    triggers=NAMES,
    breaks_in="3.4",
    needs_texts=("Trainer",),
)
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    if node.attr not in NAMES or not isinstance(node.ctx, ast.Load):
        return
    owner = facts.site(node.value)
    if not instances(owner, TRAINER, facts):
        return
    when = {
        "it is a trainer": is_instance(owner, TRAINER, facts),
        "the project does not supply it": is_missing(node, TRAINER, facts),
    }
    name, fix, advice = node.attr, None, ""
    if name in RENAMED:
        gone, new, since = RENAMED[name]
        edit = replace(node, Code(f"$trainer.{new}", trainer=node.value))
        fix = Fix(f"`{new}` is the same thing", [edit], needs=f"transformers {since}")
    elif name == "prediction_loop":
        gone, edit = "5.0", replace(node, Code("$trainer.evaluation_loop", trainer=node.value))
        requires = {"the result, which has a fourth field, is not unpacked": UNKNOWN}
        fix = Fix("the loop gives the same results", [edit], requires)
    elif name in FLAGS:
        gone = FLAGS[name]
        edit = replace(node, "None" if name == "fsdp" else "False")
        fix = Fix("the flag was off", [edit], {"it trains without `fp16` and sharding": UNKNOWN})
    else:
        gone, advice = GONE[name]
    message = f"`Trainer` no longer has `{name}`"
    since = f"transformers {gone}"
    yield Finding(node, message, fix=fix, advice=advice, breaks_in=since, when=when)
