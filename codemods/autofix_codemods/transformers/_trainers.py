"""The hooks of the arguments and attributes that `Trainer` has lost."""

from __future__ import annotations

import ast
import dataclasses
from itertools import dropwhile

from autofix.codemod import (
    NO,
    Answer,
    Code,
    Facts,
    Finding,
    Instance,
    LibraryCall,
    Site,
    all_of,
    bind,
    change_call,
    is_super,
    last_name,
    literal,
    method,
    own_method,
    proven,
    restored_definition,
)

from ._objects import TRAINER, instances, is_about, is_instance, is_missing, receiver


def is_trainers(member: ast.Attribute, facts: Facts) -> Answer:
    """Whether the object is a trainer, and the project does not supply the attribute."""
    owner = facts.site(member.value)
    is_named = facts.references.is_named(TRAINER, f"Seq2Seq{TRAINER}")
    if not (is_named and instances(owner, TRAINER, facts)):
        return NO
    return is_instance(owner, TRAINER, facts) & is_missing(member, TRAINER, facts)


def shifted(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """The call may be a new one, which passes `compute_loss_func` in that place."""
    given = use.arguments
    placed = {name: given[name] for name in given if name not in given.keywords}
    moved = dict(dropwhile(lambda pair: pair[0] != "compute_metrics", placed.items()))
    if facts.occurrences("compute_loss_func") or all(literal(v) is None for v in moved.values()):
        return None
    is_old = any(_fits(parameter, value, facts) for parameter, value in moved.items())
    return finding.given({"the arguments are in the old order": proven(is_old)})


def _fits(parameter: str, value: ast.expr, facts: Facts) -> bool:
    """Whether a value suits its old parameter, and not the one that has that place today."""
    if facts.is_parameter(value):
        return last_name(value) == parameter
    defined = facts.resolve(value)
    match parameter, defined.node if isinstance(defined, Site) else facts.origin(value):
        case "compute_metrics", ast.FunctionDef(args=takes) | ast.Lambda(args=takes):
            return len(takes.args) == 1 and not takes.vararg
        case ("callbacks", ast.List()) | ("optimizers", ast.Tuple()):
            return True
    return False


def gets_model_path(train: ast.Attribute, facts: Facts) -> Answer:
    """Whether the object is a trainer, and no override of `train` takes the keyword itself."""
    owner = facts.site(train.value)
    classes = [each.cls for each in instances(owner, TRAINER, facts)]
    for cls in (each for each in classes if isinstance(each, Site)):
        for each in facts.classes.own(cls)[is_super(train.value) :]:
            own = own_method(each, "train")
            if own and (not own.args.kwarg or each.module.occurrences("model_path", own)):
                return NO
    return is_instance(owner, TRAINER, facts) if classes else NO


def resumed(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """Today a folder without a training state raises, and one with it replaces the weights."""
    path, fix = use.keyword("model_path"), finding.fix
    if fix and not path:
        return finding.without_fix("the folder is passed in a dict")
    if not (fix and path) or literal(path) is None:
        return finding
    resumable = restored_definition(__file__, "training.checkpoint_or_none")
    values = {path: Code("$resumable($path)", resumable=resumable, path=path)}
    edit = change_call(use.call, rename={"model_path": "resume_from_checkpoint"}, values=values)
    trainers = instances(receiver(use.site), TRAINER, facts)
    is_loaded = all_of(_is_loaded_from(use.site.at(path), each, facts) for each in trainers)
    claim = "the model was loaded from that folder, whose weights resuming loads"
    fix = fix.given(claim, is_loaded & proven(bool(trainers)))
    return dataclasses.replace(finding, fix=dataclasses.replace(fix, edits=[edit]))


def _is_loaded_from(path: Site, trainer: Instance, facts: Facts) -> Answer:
    """Whether each `from_pretrained` that makes the trainer's model is given that folder."""
    made = trainer.origin
    given = bind(made.node, "model=, *rest, **rest") if isinstance(made.node, ast.Call) else None
    models = facts.instances.sources(made.at(given["model"])) if given else []
    loads = [each for each in models if method(each.node) == "from_pretrained"]
    return proven(bool(loads) and all(is_about(load, path, facts) for load in loads))
