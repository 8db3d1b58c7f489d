"""What becomes of an old field that is given as an option, whose value is at most a literal."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from autofix.codemod import (
    Edit,
    Finding,
    Fix,
    Option,
    add_option,
    literal,
    remove_option,
    rename_option,
    set_option,
)

from ._training_fields import FIELDS

SAME = "the trainer gets the same settings"
INTERVALS = ("save_strategy", "save_steps", "eval_steps")
_DEFAULT_STEPS = 500
_TRUTHS = ("true", "false", "yes", "no", "on", "off", "1", "0", "none")


def change_of(option: Option, beside: Sequence[Option]) -> Edit | str:
    """The edit, or else advice."""
    old, value = FIELDS[option.name], literal(option.value.node)
    default = ast.literal_eval(old.default)
    is_default = value == default or (value is False and not default)
    is_in_python = isinstance(option.key.node, ast.Constant | ast.keyword)
    is_no_truth = isinstance(default, bool) and str(value).lower() not in _TRUTHS
    if is_no_truth and not (old.new or is_in_python):
        return "Remove the option."  # A variable after a flag may hold other flags.
    if not old.new:
        return old.advice if old.advice and not is_default else remove_option(option)
    others = [literal(each.value.node) for each in beside if each.name == old.new]
    if is_default and (others or old.write != "$value" or default in (None, 0.0)):
        return remove_option(option)
    if option.name == "warmup_ratio" and others and others[0] not in (0, ...):
        return remove_option(option)  # A number of steps won over the ratio.
    if others:
        return f"Pass only `{old.new}`, with the value that should count."
    if option.name == "warmup_ratio" and value == 1:
        return "`warmup_steps=1` would be one step; pass the number of training steps."
    if old.write == "$value":
        return rename_option(option, old.new)
    if_true = ast.literal_eval(old.write.partition(" if $value")[0])
    if value == 1 and isinstance(if_true, str):
        return set_option(option, if_true, old.new)
    return f"Set `{old.new}` to {if_true!r} where `{option.name}` was true."


def unsaved_evaluations(options: Sequence[Option]) -> Iterator[Finding]:
    """Before 4.9, `load_best_model_at_end` saved a checkpoint after each evaluation."""
    given = {each.name: each for each in options}
    values = {name: literal(each.value.node) for name, each in given.items()}
    if values.get("load_best_model_at_end") != 1 or "save_strategy" in given:
        return
    best, saves = given["load_best_model_at_end"], values.get("save_steps", _DEFAULT_STEPS)
    steps = values.get("eval_steps") or values.get("logging_steps", _DEFAULT_STEPS)
    strategy, is_refused = values.get("eval_strategy", values.get("evaluation_strategy")), True
    if strategy == "epoch":
        edit = add_option(best, "save_strategy", "epoch")
    elif strategy == "steps" and type(steps) is int and type(saves) is int and 0 < steps != saves:
        own, is_refused = given.get("save_steps"), saves % steps != 0
        edit = set_option(own, steps) if own else add_option(best, "save_steps", steps)
    else:
        return
    yield Finding(
        best.key,
        "`load_best_model_at_end` no longer saves a checkpoint after each evaluation",
        fix=Fix("each evaluated model can be the best one, as before", [edit]),
        breaks_in="transformers 4.9",
        changed_in=None if is_refused else "transformers 4.9",
    )
