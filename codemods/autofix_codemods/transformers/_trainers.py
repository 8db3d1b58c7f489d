"""The hooks of the arguments and attributes that `Trainer` has lost."""

from __future__ import annotations

import ast
import dataclasses
from itertools import dropwhile

from autofix.codemod import (
    NO,
    Answer,
    Call,
    Code,
    Facts,
    Finding,
    Fix,
    Instance,
    LibraryCall,
    Operand,
    Site,
    Symbol,
    add_attribute,
    all_of,
    bind,
    called,
    change_call,
    is_of_self,
    is_plain,
    is_super,
    last_name,
    literal,
    method,
    own_method,
    proven,
    replace,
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


def switched_off(finding: Finding, read: ast.Attribute, facts: Facts) -> Finding:
    """One attribute on the class serves all its reads, and reads better than `if False:`."""
    cls = facts.classes.around(facts.site(read))
    if not (finding.fix and cls and is_of_self(read)):
        return finding
    value = "None" if read.attr in ("fsdp", "sharded_ddp") else "False"
    edit = add_attribute(cls, f"{read.attr} = {value}  # `Trainer` no longer has this mode.")
    return dataclasses.replace(finding, fix=dataclasses.replace(finding.fix, edits=[edit]))


def not_unpacked(finding: Finding, loop: ast.Attribute, facts: Facts) -> Finding:
    """The result of `evaluation_loop` has a fourth field, which a read by name does not meet."""
    call = called(loop, facts)
    if not finding.fix:
        return finding
    match choice := facts.parent(loop):
        case ast.IfExp(test, _, ast.Attribute(_, "evaluation_loop") as today) if facts.occurrences(
            "use_legacy_prediction_loop", test
        ):
            fix = Fix("the code already takes the results of either loop", [replace(choice, today)])
            return dataclasses.replace(finding, fix=fix)
    is_by_name = proven(bool(call)) & facts.readers(call or loop).all(
        lambda read: proven(isinstance(read.module.parent(read.node), ast.Attribute))
    )
    claim = "no code unpacks the loop's result, which now has four fields instead of three"
    return dataclasses.replace(finding, fix=finding.fix.given(claim, is_by_name))


def rotated(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """The method became a function, which is told what it used to read from the trainer."""
    given = use.arguments
    trainer = "self" if is_super(given["self"]) else given["self"]
    if not (trainer == "self" or is_plain(given["self"])) or given.hidden:
        return finding
    parts: list[Operand] = [
        given.get("output_dir") or Code("$trainer.args.output_dir", trainer=trainer),
        Code("$trainer.args.save_total_limit", trainer=trainer),
        Code("$trainer.state.best_model_checkpoint", trainer=trainer),
    ]
    by_time = {"use_mtime": given["use_mtime"]} if "use_mtime" in given else {}
    function = Symbol("transformers.trainer_utils.rotate_checkpoints")
    edit = replace(use.call, Call(use.call, function, parts, by_time))
    fix = Fix("the function deletes the oldest checkpoints too", [edit], needs="transformers 5.2")
    return dataclasses.replace(finding, fix=fix, advice="")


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
    claim = "the model was loaded from that same folder, as resuming now loads the weights there"
    fix = fix.given(claim, is_loaded & proven(bool(trainers)))
    return dataclasses.replace(finding, fix=dataclasses.replace(fix, edits=[edit]))


def _is_loaded_from(path: Site, trainer: Instance, facts: Facts) -> Answer:
    """Whether each `from_pretrained` that makes the trainer's model is given that folder."""
    made = trainer.origin
    given = bind(made.node, "model=, *rest, **rest") if isinstance(made.node, ast.Call) else None
    models = facts.instances.sources(made.at(given["model"])) if given else []
    loads = [each for each in models if method(each.node) == "from_pretrained"]
    return proven(bool(loads) and all(is_about(load, path, facts) for load in loads))
