"""Lightning's `Trainer` has lost many options, such as `gpus` and `resume_from_checkpoint`.

To delete them would change the run: the default is every GPU now, and nothing would be resumed.
Options that are written out become today's. Those that come from a dict, a config file or the
command line are translated when the program runs, so the files and the code that reads them stay.

Example:
    - Trainer(gpus=2, checkpoint_callback=False)
    + Trainer(devices=2, enable_checkpointing=False, accelerator="gpu")
    - Trainer(**config["trainer"])
    + build_trainer(Trainer, **config["trainer"])

Safety:
    Safe, and `build_trainer` leaves today's options as they are. An option with no successor, such
    as `truncated_bptt_steps`, is reported where its value is written, and raises where it is not.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Edit,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    candidate_calls,
    change_call,
    is_super,
    known,
    last_name,
    library_call,
    spread_options,
)

from ._hidden_options import hydra_findings, may_be_old
from ._library import is_class, package_of, restored
from ._rules import starting_rule
from ._trainer_options import OLD, PlainEdit, claims, is_old

ADVICE = "Pass today's options. The notes on upgrading to Lightning 2.0 list the successors."
RESTORED = ("build_trainer", "trainer_from_arguments")


@starting_rule(
    "lightning-trainer-options",
    __doc__,
    on=ast.Module,
    triggers=["Trainer", "instantiate", *OLD],
    breaks_in="2.0",
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    yield from hydra_findings(facts)
    for site in candidate_calls(["Trainer"], OLD, facts):
        use = library_call(site, lambda name: is_class(name, "Trainer"), facts)
        if use and not any(last_name(each).endswith(RESTORED) for each in ast.walk(use.call)):
            yield from _of_call(use, facts)


def _of_call(use: LibraryCall, facts: Facts) -> Iterator[Finding]:
    written = {each.arg: each.value for each in use.keywords if each.arg}
    old = {name: value for name, value in written.items() if is_old(name, value, facts)}
    tables = [each.value for each in use.call.keywords if not each.arg]
    options = spread_options(use, facts)
    spread = {
        e.name: e.value
        for e in options.entries
        if is_old(e.name, e.value.node, facts.about(e.value))
    }
    spread = {name: value for name, value in spread.items() if name not in use.taken}
    is_fault = (
        known(bool(old)) | options.holds(*spread) if old or spread else may_be_old(tables, facts)
    )
    if is_fault.is_no or (not (old or spread) and options.entries.is_complete):
        return
    edits = None if tables else PlainEdit(use, facts).edits(old)
    is_plain, edits = edits is not None, edits or _wrapped(use, facts)
    given: dict[str, ast.AST] = {
        **{name: site.node for name, site in spread.items() if site.module is facts.module},
        **written,
    }
    reason = (
        "the new options mean the same as the old ones"
        if is_plain
        else "an added function translates the old options at run time"
    )
    fix = Fix(reason, edits, claims(given, facts), not is_plain, needs="pytorch-lightning 2.0")
    listed = ", ".join(f"`{name}`" for name in [*old, *spread][:4])
    yield Finding(
        use.call,
        f"`Trainer` no longer takes {listed or 'the old options that may be'} as passed here",
        fix=fix if edits else None,
        advice="" if edits and fix.holds.is_yes else ADVICE,
        when={
            "the call gets an old option": is_fault,
            "this call makes a Lightning `Trainer`": use.is_reached,
        },
    )


def _wrapped(use: LibraryCall, facts: Facts) -> list[Edit]:
    call, build = use.call, restored("trainer.build_trainer", package_of(use.name))
    if use.is_partial:
        return [change_call(call, prepend=[build])] if len(call.args) == 1 else []
    is_init = isinstance(call.func, ast.Attribute) and (
        is_super(call.func.value) or call.func.attr == "__init__"
    )
    if is_init or call.args or use.taken.intersection(OLD):
        return []
    match call.keywords:
        case [*named, ast.keyword(None, ast.Call(ast.Name("vars"), [args]) as table)] if all(
            e.arg for e in named
        ):
            # Before 0.8, the trainer ignored the flags that it did not know.
            build = restored("trainer.trainer_from_arguments", package_of(use.name))
            if facts.predates("pytorch-lightning 0.8").is_yes or facts.references.is_named(
                "add_argparse_args"
            ):
                return [change_call(call, callee=build, prepend=[call.func, args], remove=[table])]
    return [
        change_call(
            call,
            callee=restored("trainer.build_trainer", package_of(use.name)),
            prepend=[call.func],
        )
    ]
