"""`Trainer` saves `model.safetensors`, where it used to save `pytorch_model.bin`.

Code that loads the old file finds none, and saving raises for a model whose layers share a tensor
that it does not declare. The fix gives the trainer a `_save` that writes the old file, which
`from_pretrained` and resuming still read.

Example:
      class PruningTrainer(Trainer):
    +     def _save(self, output_dir=None, state_dict=None):
    +         ...
    +         torch.save(weights, os.path.join(folder, "pytorch_model.bin"))

Safety:
    Safe where the project loads that file from the trainer's folder, or where `autofix run` saw
    saving fail. If it loads the file from another folder, this is a warning with an unsafe fix.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from textwrap import indent

from autofix.codemod import (
    Definition,
    Facts,
    Finding,
    Fix,
    Library,
    Note,
    Site,
    add_method,
    last_name,
    literal,
    observed,
    proven,
    replace,
)

from ._gate import library_rule
from ._objects import ARGUMENTS, TRAINER, instances, library_class, receiver
from ._trainer_classes import restored_method

_SUBCLASS = '''\
class TorchSaving{base}(transformers.{base}):
    """Saves the weights with `torch.save`, as `{base}` used to."""

{method}'''
_PATH_AT = {"torch.load": 0, "torch.save": 1}
_IMPORTS = ["os", "torch", "transformers"]


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    if not any(frame.function == "_save" and not frame.in_project for frame in failure.stack):
        return
    for call in observed.failing(failure, "shared tensors|tensors share memory", facts):
        found = instances(receiver(facts.site(call)), TRAINER, facts)
        places = [_root(e.cls, facts) if isinstance(e.cls, Site) else e.origin for e in found]
        if places and all(isinstance(e.node, ast.ClassDef | ast.Call) for e in places):
            message = "`Trainer` now saves with safetensors, which refuses shared tensors"
            yield Finding(call, message, fix=_fix([*dict.fromkeys(places)], facts))


@library_rule(
    "transformers-weights-file",
    __doc__,
    on=(ast.ClassDef, ast.Call),
    triggers=["Trainer", "Seq2SeqTrainer"],
    breaks_in="4.35",
    needs_texts=("Trainer",),
    explain=explain,
)
def check(node: ast.ClassDef | ast.Call, facts: Facts) -> Iterator[Finding]:
    site, is_named = facts.site(node), facts.references.is_named
    if not _base(site, facts) or not is_named("pytorch_model", "WEIGHTS_NAME"):
        return
    owners = facts.classes.family(site) if isinstance(node, ast.ClassDef) else ()
    is_ported = is_named("safe_open", "load_file", "SAFE_WEIGHTS_NAME")
    if is_ported or any(facts.classes.declared(each, "_save") for each in owners):
        return
    saves = (_path_of_the_old_file(e, facts) for e in facts.references.method_calls("save", site))
    if any(_is_output(step, facts) for steps in saves for step in steps):
        return  # The project writes the file itself.
    calls = facts.references.method_calls("load", site)
    loads = {each: steps for each in calls if (steps := _path_of_the_old_file(each, facts))}
    shown = [load for load, steps in loads.items() if any(_is_output(s, facts) for s in steps)]
    if shown or (loads and not facts.predates("transformers 4.35").is_no):
        yield Finding(
            node,
            "`Trainer` no longer writes `pytorch_model.bin`",
            [Note([*shown, *loads][0], "the project loads that file here")],
            _fix([site], facts),
            when={"the project loads a file that this trainer writes": proven(bool(shown))},
        )


def _base(site: Site, facts: Facts) -> str:
    """The library's trainer that a class names as a base, or that a call builds."""
    named = site.node.bases if isinstance(site.node, ast.ClassDef) else [vars(site.node)["func"]]
    found = (facts.names.resolve(site.module, each) for each in named)
    return max(
        (library_class(e, TRAINER, facts) for e in found if isinstance(e, Library)), default=""
    )


def _root(cls: Site, facts: Facts) -> Site:
    return next(each for each in facts.classes.own(cls) if _base(each, facts))


def _path_of_the_old_file(use: Site, facts: Facts) -> list[Site]:
    """What the path of a `torch.load` or `torch.save` is computed from, if it names the file."""
    there, call = facts.about(use), use.node
    place = _PATH_AT.get(there.callee(call))
    if not (isinstance(call, ast.Call) and place is not None and call.args[place:]):
        return []
    steps = list(there.backward_slice(call.args[place]))
    is_named = any(
        str(literal(step.node)).endswith("pytorch_model.bin")
        or last_name(step.node) == "WEIGHTS_NAME"
        for step in steps
    )
    return steps if is_named else []


def _is_output(step: Site, facts: Facts) -> bool:
    match step.node:
        case ast.Attribute(_, "best_model_checkpoint"):
            return True
        case ast.Attribute(owner, "output_dir"):
            return bool(instances(step.at(owner), ARGUMENTS, facts))
    return False


def _fix(places: list[Site], facts: Facts) -> Fix:
    edits, source = [], restored_method("_save")
    for place in places:
        if isinstance(place.node, ast.Call):
            base = _base(place, facts)
            text = _SUBCLASS.format(base=base, method=indent(source, "    "))
            subclass = Definition(f"TorchSaving{base}", text, _IMPORTS)
            edits.append(replace(place.node.func, subclass).inside(place.module))
        else:
            edits.append(add_method(place, source, _IMPORTS))
    return Fix("the trainer writes the same file as before", edits, needs="transformers 4.46")
