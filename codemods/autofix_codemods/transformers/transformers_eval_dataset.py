"""`Trainer` refuses to evaluate during training unless it is given an `eval_dataset`.

A subclass whose `evaluate` brings its own data never needed one. It gets an empty dict, which
stands for no datasets.

Example:
    - trainer = BenchmarkTrainer(model, args, train_dataset=rows)
    + trainer = BenchmarkTrainer(model, args, train_dataset=rows, eval_dataset={})

Safety:
    Safe. It applies only if the class never reads the dataset, and the project's code, scripts or
    configuration files set an `eval_strategy`.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Site,
    change_call,
    library_call,
    literal,
    own_method,
)

from ._gate import library_rule
from ._objects import TRAINER
from ._trainer_classes import own_calls, super_calls

NAME, STRATEGIES = "eval_dataset", ("eval_strategy", "evaluation_strategy")


@library_rule(
    "transformers-eval-dataset",
    __doc__,
    on=ast.Call,
    triggers=["train_dataset"],
    breaks_in="4.46",
    needs_texts=("Trainer",),
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    site, given = facts.site(call), {each.arg: each.value for each in call.keywords}
    if "train_dataset" not in given or (NAME in given and literal(given[NAME]) is not None):
        return
    classes = facts.instances.classes_named(site.at(call.func))
    if not classes or not all(isinstance(c, Site) and _has_own_data(c, facts) for c in classes):
        return
    use = library_call(site, lambda n: n.startswith("transformers.") and n.endswith(TRAINER), facts)
    if not use or NAME in use.taken or (NAME not in given and None in given):
        return
    if _is_evaluated(facts):
        values, added = ({given[NAME]: "{}"}, {}) if NAME in given else ({}, {NAME: "{}"})
        edit = change_call(call, values=values, add=added)
        fix = Fix("the trainer never reads that dataset", [edit], either_way=True)
        message = f"`Trainer` needs an `{NAME}` if it evaluates during training"
        yield Finding(call, message, fix=fix, when={"this call builds a `Trainer`": use.is_reached})


def _has_own_data(cls: Site, facts: Facts) -> bool:
    owners = facts.classes.own(cls)
    overrides = [each.at(own) for each in owners if (own := own_method(each, "evaluate"))]
    if not overrides or facts.references.attributes(NAME, ast.Load, cls, of_self=False).items:
        return False
    if any(facts.classes.on_self(e, NAME, use) for e in owners for use in (ast.Load, ast.Store)):
        return False
    # Without an argument, the library's loader takes the trainer's dataset.
    loaders = (use.module.parent(use.node) for use in own_calls(cls, "get_eval_dataloader", facts))
    is_told = all(isinstance(each, ast.Call) and each.args for each in loaders)
    return is_told and not super_calls(overrides[-1], "evaluate")


def _is_evaluated(facts: Facts) -> bool:
    tables = facts.option_tables(*STRATEGIES)
    values = [o.value.node for each in tables for o in each.options if o.name in STRATEGIES]
    for use in (each for name in STRATEGIES for each in facts.references.named(name, facts.file)):
        values.append(use.node.value if isinstance(use.node, ast.keyword) else use.node)
    return any(literal(each) in ("steps", "epoch") for each in values)
