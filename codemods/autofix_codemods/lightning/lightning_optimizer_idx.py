"""Lightning refuses a `training_step` with `optimizer_idx`, and steps only one optimizer itself.

Where there is one, the parameter goes. Otherwise two decorators run the old loop by manual
optimization: it toggles, accumulates, clips and steps each optimizer, keeps `frequency`, steps the
schedulers and counts `global_step`. If there turns out to be one optimizer, they do nothing.

Example:
    + @for_each_optimizer()
      def training_step(self, batch, batch_idx, optimizer_idx):

    + @any_number_of_optimizers
      def configure_optimizers(self):

Safety:
    `global_step` has counted each optimizer since 1.6, so code that depends on it needs a date. A
    module that overrides how an optimizer is stepped is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Site,
    add_block,
    default_of,
    known,
    literal,
    proven,
    set_parameters,
)

from ._library import MODULE
from ._methods import Method, mentions, versions
from ._optimizer_loop import is_decorated, with_loop
from ._rules import starting_rule
from ._skipped import skipped_hook

INDEX = "optimizer_idx"
ADVICE = "Set `automatic_optimization = False`, and step the optimizers and schedulers yourself."


@starting_rule(
    "lightning-optimizer-idx", __doc__, on=ast.FunctionDef, triggers=[INDEX], breaks_in="2.0"
)
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    step = Method.at(facts.site(function), facts) if function.name == "training_step" else None
    index = next((each for each in function.args.args if each.arg == INDEX), None)
    if not step or not index or step.role != MODULE or is_decorated(step, "for_each_optimizer"):
        return
    makers = versions(step.cls, "configure_optimizers", facts)
    is_single = bool(makers) and all(_gives_one(each, facts) for each in makers)
    is_manual = any(
        _turns_off(each) for each in mentions(step.cls, "automatic_optimization", facts)
    )
    is_called = any(
        isinstance(e.node, ast.Attribute) for e in mentions(step.cls, function.name, facts)
    )
    if (is_single and not is_called) or is_manual:
        fix = _without_index(step, index, facts).given(
            "no caller in the project passes `optimizer_idx`", proven(not is_called)
        )
    else:
        fix = with_loop(step, makers, facts).given(
            "`optimizer_idx` is the step's third and last parameter",
            known(function.args.args[3:] == [index]),
        )
    ends = [
        each
        for name in ("training_step_end", "training_end")
        for each in versions(step.cls, name, facts)
    ]
    is_next = not any(skipped_hook(each.site, facts.about(each.site)) for each in ends)
    fix = fix.given("`training_step_end` is mended too", known(is_next))
    advice = "" if fix.holds.is_yes else ADVICE
    yield Finding(
        index, f"Lightning no longer accepts a step that takes `{INDEX}`", fix=fix, advice=advice
    )


def _without_index(step: Method, index: ast.arg, facts: Facts) -> Fix:
    edits = [set_parameters(step.node, [each for each in step.node.args.args if each is not index])]
    if facts.defuse.reads_of(step.site.at(index)).items:
        default = default_of(index, step.node)
        edits.append(
            add_block(step.first_statement, f"{INDEX} = {ast.unparse(default) if default else 0}")
        )
    return Fix(
        "the step already ran only once for each batch", edits, needs="pytorch-lightning 2.0"
    )


def _turns_off(mention: Site) -> bool:
    match mention.node, mention.module.parent(mention.node):
        case (ast.FunctionDef(body=[*_, ast.Return(value)]), _) | (_, ast.Assign(_, value)):
            return literal(value) is False
    return False


def _gives_one(maker: Method, facts: Facts) -> bool:
    def is_one(site: Site) -> bool:
        match (made := facts.defuse.origin(site)).node:
            case ast.Tuple([ast.List([only]), ast.List()]) | ast.List([only]) if site == made:
                return is_one(made.at(only))
            case ast.Dict(keys):
                return "optimizer" in map(literal, keys)
        return ".optim." in facts.about(made).callee(made.node)

    return bool(maker.results) and all(is_one(maker.site.at(each)) for each in maker.results)
