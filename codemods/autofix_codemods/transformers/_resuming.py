"""What becomes of `Trainer.train(model_path=...)`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Instance,
    Operand,
    Site,
    all_of,
    bind,
    change_call,
    literal,
    method,
    proven,
    restored_definition,
)

from ._forwarding import HANDED_ON, reaches_library
from ._objects import TRAINER, instances, is_about, is_instance, receiver


def resumed(call: ast.Call, path: ast.expr, facts: Facts) -> Iterator[Finding]:
    site = facts.site(call)
    if not (trainers := instances(receiver(site), TRAINER, facts)):
        return
    values: dict[ast.expr, Operand] = {}
    requires = {}
    if literal(path) is not None:
        values[path] = Code(
            "$resumable($path)",
            resumable=restored_definition(__file__, "training.checkpoint_or_none"),
            path=path,
        )
        is_loaded = all_of(_is_loaded_from(site.at(path), each, facts) for each in trainers)
        requires["the model was loaded from that folder, whose weights resuming loads"] = is_loaded
    edit = change_call(call, rename={"model_path": "resume_from_checkpoint"}, values=values)
    classes = [each.cls for each in trainers]
    yield Finding(
        call,
        "`Trainer` no longer takes `model_path`",
        fix=Fix("it resumes where it did before", [edit], requires, needs="transformers 4.3"),
        breaks_in="transformers 5.0",
        when={
            "it is a trainer": is_instance(receiver(site), TRAINER, facts),
            HANDED_ON: reaches_library(site, classes, "train", "model_path", facts),
        },
    )


def _is_loaded_from(path: Site, trainer: Instance, facts: Facts) -> Answer:
    """Whether each `from_pretrained` that makes the trainer's model is given that folder."""
    made = trainer.origin
    given = bind(made.node, "model=, *rest, **rest") if isinstance(made.node, ast.Call) else None
    models = facts.instances.sources(made.at(given["model"])) if given else []
    loads = [each for each in models if method(each.node) == "from_pretrained"]
    return proven(bool(loads) and all(is_about(load, path, facts) for load in loads))
