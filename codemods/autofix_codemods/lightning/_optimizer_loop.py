"""The fix that gives a module the old loop over its optimizers, and what that rests on."""

import ast

from autofix.codemod import (
    NO,
    Answer,
    Code,
    Facts,
    Fix,
    change_function,
    known,
    last_name,
    literal,
    proven,
)

from ._age import is_before
from ._library import MODULE, base_of, package_of, restored
from ._methods import Method, versions

# Lightning calls these only where it steps the optimizer itself.
OWN_STEPPING = """optimizer_step optimizer_zero_grad configure_gradient_clipping lr_scheduler_step
    toggle_optimizer backward""".split()


def with_loop(step: Method, makers: list[Method], facts: Facts) -> Fix:
    package, counts_once = package_of(base_of(step.cls, facts)), is_before((1, 6), facts)
    tables = (node for each in makers for node in ast.walk(each.node) if isinstance(node, ast.Dict))
    has_turns = any({"optimizer", "frequency"} <= {*map(str, map(literal, e.keys))} for e in tables)
    spans_epochs = is_before((1, 4), facts) if has_turns else NO
    options = ["count_each=True"] * counts_once.is_no + [
        "turns_span_epochs=True"
    ] * spans_epochs.is_yes
    each_one = restored("optimizers.for_each_optimizer", package)
    edits = [change_function(step.node, decorator=Code(f"$f({', '.join(options)})", f=each_one))]
    several = restored("optimizers.any_number_of_optimizers", package)
    for each in makers:
        if not is_decorated(each, several.name):
            edits.append(change_function(each.node, decorator=several).inside(each.site.module))
    overrides = [name for name in OWN_STEPPING if versions(step.cls, name, facts)]
    requires = {
        "the module's `configure_optimizers` is defined in the project": known(bool(makers)),
        "Lightning's own methods step the optimizers": known(not overrides),
        "`frequency` counted within an epoch, as from Lightning 1.4 on": proven(
            not spans_epochs.is_unknown
        ),
        "`global_step` counted batches, as before Lightning 1.6": _counts_alike(counts_once, facts),
        "`on_train_batch_end` needs only the last optimizer's output": _reads_no_output(facts),
    }
    return Fix(
        "each optimizer takes the same steps as before",
        edits,
        requires,
        needs="pytorch-lightning 2.0",
    )


def is_decorated(method: Method, name: str) -> bool:
    decorators = (getattr(each, "func", each) for each in method.node.decorator_list)
    return any(last_name(each).lstrip("_") == name for each in decorators)


def _counts_alike(counts_once: Answer, facts: Facts) -> Answer:
    """Where the number is only logged, it does not matter."""
    words = ("global_step", "max_steps", "every_n_train_steps")
    uses = [site for word in words for site in facts.references.named(word, facts.file)]
    depends = any(
        (isinstance(use.node, ast.keyword) and use.node.arg != "global_step")
        or isinstance(use.module.parent(use.node), ast.BinOp | ast.Compare)
        for use in uses
    )
    return proven(not (counts_once.is_unknown and depends))


def _reads_no_output(facts: Facts) -> Answer:
    sites = facts.references.definitions("on_train_batch_end", facts.file)
    hooks = [hook for site in sites if (hook := Method.at(site, facts))]
    taken = [
        h.site.at(arg)
        for h in hooks
        for arg in h.node.args.args[1 if h.role == MODULE else 3 :][:1]
    ]
    return proven(all(facts.defuse.reads_of(each).is_empty.is_yes for each in taken))
