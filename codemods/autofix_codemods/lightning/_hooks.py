"""What the changes in the catalogue files cannot say as data."""

import ast
from dataclasses import replace

from autofix.codemod import (
    NO,
    UNKNOWN,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Operand,
    Site,
    can_repeat,
    change_call,
    function_around,
    known,
    last_name,
    literal,
    method,
    proven,
)

from ._age import dated, is_before
from ._library import restored

_PLAIN_ACCURACY = {"threshold", "num_classes", "compute_on_step", "dist_sync_on_step"}


def if_optimizer(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """A second argument goes to `Tensor.backward` now, as its gradient."""
    if use.keyword("optimizer"):
        return finding
    value = use.positional[2]
    made = facts.backward_slice(value)
    is_one = any(method(each.node) == "optimizers" for each in made)
    if not is_one and "opt" not in last_name(value):
        return None
    return finding.given({"the second argument is an optimizer": proven(is_one)})


def if_index(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    value = use.keyword("optimizer_idx") or use.positional[1]
    is_index = bool(use.keyword("optimizer_idx")) or isinstance(literal(facts.origin(value)), int)
    if not is_index and "idx" not in last_name(value):
        return None
    return finding.given({"the argument is an index": proven(is_index)})


def if_on_instance(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    owner = facts.site(use.positional[0])
    return (
        None if last_name(owner.node) == "cls" or facts.instances.classes_named(owner) else finding
    )


def split_filepath(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    path, prefix = use.keyword("filepath"), use.keyword("prefix")
    is_empty = prefix is None or literal(prefix) == ""
    if not (path or (prefix and is_empty)):
        return finding
    holes = {"path": path, "prefix": None if is_empty else prefix}
    given = {name: node for name, node in holes.items() if node}
    text = f"$location({', '.join(f'${name}' for name in given)})"
    spread = Code(text, location=restored("helpers.checkpoint_location"), **given) if path else None
    gone = [*filter(None, [path, prefix])]
    edit = change_call(use.call, remove=gone, add=_old_defaults(use, facts), spread=spread)
    fix = Fix(
        "the checkpoints keep their folder and their names", [edit], needs="pytorch-lightning 1.0"
    )
    return replace(finding, fix=fix, advice="")


def with_old_defaults(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    is_old = finding.fix and use.keyword("period") and is_before((1, 3), facts).is_yes
    if not (finding.fix and is_old and (defaults := _old_defaults(use, facts))):
        return finding
    edit = change_call(use.call, rename={"period": "every_n_epochs"}, add=defaults)
    return replace(finding, fix=replace(finding.fix, edits=[edit]))


def _old_defaults(use: LibraryCall, facts: Facts) -> dict[str, Operand]:
    """An edit of the same call would put these off, and then the signs of its age are gone."""
    monitor = _monitor(use)
    if use.keyword("mode") or len(use.positional) > 1 or not all(e.arg for e in use.keywords):
        return {}
    if monitor is None:
        return {"monitor": '"val_loss"'} if _watched_val_loss(use, facts) else {}
    mode = _automatic_mode(monitor, facts)
    return {"mode": mode} if mode and mode != '"min"' else {}


def _automatic_mode(monitor: ast.expr | None, facts: Facts) -> Operand | None:
    if not (is_max := _is_accuracy(monitor, facts)).is_unknown:
        return '"max"' if is_max.is_yes else '"min"'
    if not (monitor and can_repeat(monitor, facts)):
        return None
    return Code('"max" if "acc" in $m or $m.startswith("fmeasure") else "min"', m=monitor)


def _monitor(use: LibraryCall) -> ast.expr | None:
    is_first = use.name.endswith("EarlyStopping") and use.positional
    return use.positional[0] if is_first else use.keyword("monitor")


def _is_accuracy(monitor: ast.expr | None, facts: Facts) -> Answer:
    name = literal(facts.origin(monitor)) if monitor else "val_loss"
    if not isinstance(name, str):
        return UNKNOWN if name is ... else NO
    return known("acc" in name or name.startswith("fmeasure"))


def spell_out_mode(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    mode, monitor = use.keyword("mode"), _monitor(use)
    if not mode or literal(facts.origin(mode)) != "auto":
        return None
    if not (new := _automatic_mode(monitor, facts)):
        return finding
    fix = Fix(
        "the new mode is the one that `auto` chose", [change_call(use.call, values={mode: new})]
    )
    return replace(finding, fix=fix, advice="")


def if_accuracy(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    if not _is_accuracy(_monitor(use), facts).is_yes:
        return None
    message = "this callback now takes the lowest accuracy for the best"
    return dated(replace(finding, message=message), (1, 3), facts)


def if_val_loss_is_logged(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Newer code often wants the last model, so only code that is known to be old is reported."""
    is_old = is_before((1, 4), facts).is_yes and _watched_val_loss(use, facts)
    return dated(finding, (1, 4), facts) if is_old else None


def _watched_val_loss(use: LibraryCall, facts: Facts) -> bool:
    strings = facts.references.strings("val_loss", facts.file)
    return literal(use.keyword("save_top_k")) not in (0, -1) and any(map(_is_logged, strings))


def _is_logged(string: Site) -> bool:
    outer = string.module.parent(string.node)
    function = function_around(string)
    is_returned = bool(function and function.name in ("validation_epoch_end", "validation_end"))
    return method(outer) == "log" or (is_returned and isinstance(outer, ast.Dict))


def restore_accuracy(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    if not use.is_direct or not {each.arg for each in use.keywords} <= _PLAIN_ACCURACY:
        return finding
    edit = change_call(use.call, callee=restored(f"metrics.{use.name.rpartition('.')[2]}"))
    return replace(
        finding,
        fix=Fix("the restored metric counts the same predictions as correct", [edit]),
        advice="",
    )
