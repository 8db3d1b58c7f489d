"""`torch.load` refuses files that hold anything but tensors and plain containers.

A checkpoint with an `argparse.Namespace`, a whole model or a NumPy value raises an
UnpicklingError, and so does an optimizer's state with a learning rate from NumPy. The project's own
`torch.save` often shows what a file holds. The loads for which it does not get one warning, unless
the project saves only tensors or the result is a model's state dict.
`autofix run` also allows the classes of a file that it sees the command write.

Example:
    - checkpoint = torch.load(path)
    + with torch.serialization.safe_globals([argparse.Namespace]):
    +     checkpoint = torch.load(path)

Safety:
    Safe where it allows the classes that the project saves, since `weights_only` stays on.
    `weights_only=False` lets the file run any code. That edit is made only when this rule is
    selected by its id, whatever `--unsafe-fixes` says.
"""

import ast
from collections.abc import Iterator, Sequence

from autofix.codemod import (
    UNKNOWN,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    bind,
    call_on,
    call_with,
    change_call,
    method,
    proven,
    rule,
    swallowing_handler,
)
from autofix.codemod.checkpoints import NUMPY, Checkpoints, Contents, Match, Save
from autofix_codemods.torch._allowed_classes import allowing, name_of
from autofix_codemods.torch._saved_by_run import explain

SIGNATURE = "f, map_location=, pickle_module=, *, weights_only=, **kwargs"
MESSAGE = "`torch.load` now fails unless the file holds only tensors and plain containers"
WALKS = ("items", "keys", "values")
SWALLOWED = ", and a handler hides the failure"
ADVICE = (
    "If it holds other objects, list their classes in `torch.serialization.safe_globals`, or pass "
    "`weights_only=False` for a file that you trust. `weights_only=True` states that it does not."
)
NO_LIST = "No list of classes can be written for it. Pass `weights_only=False` if you trust it."


@rule(
    "torch-load-pickle",
    group="torch",
    on=ast.Call,
    triggers=["load"],
    breaks_in="torch 2.6",
    explain=explain,
    is_silent=False,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if facts.library_name(call.func) not in ("torch.load", "torch.serialization.load"):
        return
    given = bind(call, SIGNATURE)
    if not given or not given.omits("weights_only") or "pickle_module" in given:
        return
    own = Checkpoints.of(facts)
    states = [own.state_of(owner) for owner in _state_dict_owners(call, facts)]
    if (states and all(each.is_plain for each in states)) or _is_seen_to(call, facts):
        return
    match = own.matching(facts.site(call), facts.site(given["f"]) if "f" in given else None)
    held = states or [own.contents(save) for save in match.saves]
    if any(each.classes or each.is_doubt_numpy for each in held):
        yield _refused(call, match, held, facts)
    elif states or not _seems_plain(call, match.saves or own.saves.items, facts):
        message = MESSAGE + SWALLOWED * bool(swallowing_handler(facts.site(call)))
        fix = _unpickling(call)
        yield Finding(
            call, message, [], fix, "warning", ADVICE, changed_in="torch 2.6", fold="load"
        )


def _seems_plain(call: ast.Call, saves: Sequence[Save], facts: Facts) -> bool:
    """Code that goes through all entries alike, to rename or filter them, has a state dict."""
    uses = facts.readers(call)
    if any(method(call_on(use)) in WALKS for use in uses) and not any(map(_has_parts, uses)):
        return True
    return bool(saves) and all(map(Checkpoints.of(facts).is_plain, saves))


def _refused(call: ast.Call, match: Match, held: list[Contents], facts: Facts) -> Finding:
    pairs = [pair for each in held for pair in each.classes.items()]
    pairs += [(NUMPY, each.doubt) for each in held if each.doubt]
    classes, (cls, place) = dict(pairs), pairs[0]
    what = "NumPy values" if cls == NUMPY else f"`{name_of(cls)}`"
    message = f"`torch.load` now refuses the {what} in the file that the project saves"
    notes = [Note(place, "this value is saved")]
    is_refused = match.is_sure & proven(all(each.classes for each in held))
    if handler := swallowing_handler(facts.site(call)):
        message, is_refused = message + SWALLOWED, proven(any(each.classes for each in held))
        notes.append(Note(handler, "the program goes on without the file"))
    # A refusal names the class that is lacking, so this matters only where it goes unseen.
    unseen = [site for each in held for site in each.unseen] if handler else []
    advice = f"Check that `{unseen[0].text}` needs no further class." if unseen else ""
    fix = None if any(each.opaque for each in held) else allowing(classes, call, facts)
    if fix and (runner := Checkpoints.of(facts).code_run_by(classes)):
        notes.append(Note(runner, "a file that may name the class could run code through this"))
        fix = None
    when = {"the file is one that the project saves": is_refused}
    if fix is None:
        return Finding(
            call, message, notes, _unpickling(call), advice=NO_LIST, when=when, fold="load"
        )
    return Finding(call, message, notes, fix, advice=advice, when=when, fold="load")


def _unpickling(call: ast.Call) -> Fix:
    edit = change_call(call, add={"weights_only": "False"})
    requires = {"you trust the file, as loading it this way can run any code": UNKNOWN}
    return Fix(
        "`weights_only=False` was the default",
        [edit],
        requires,
        on_request=True,
        needs="torch 1.13",
    )


def _is_seen_to(call: ast.Call, facts: Facts) -> bool:
    """Whether the project allows classes itself, or loads again if this load fails."""
    for outer in facts.ancestors(call):
        items = outer.items if isinstance(outer, ast.With) else []
        if any(facts.occurrences("safe_globals", each.context_expr) for each in items):
            return True
        handlers = outer.handlers if isinstance(outer, ast.Try) else []
        if any(facts.occurrences("weights_only", each) for each in handlers):
            return True
    return bool(facts.references.named("add_safe_globals", facts.file).items)


def _state_dict_owners(call: ast.Call, facts: Facts) -> Iterator[Site]:
    """The objects that load the result, if it serves only as a state dict."""
    uses = facts.readers(call)
    for use in () if any(map(_has_parts, uses)) else uses:
        match call_with(use):
            case ast.Call(ast.Attribute(owner, "load_state_dict")):
                yield use.at(owner)


def _has_parts(use: Site) -> bool:
    """Uses such as `checkpoint["model"]` and `model.state_dict()` show that the file holds more."""
    match use.module.parent(use.node):
        case ast.Subscript(slice=ast.Constant(str(key))):
            return "." not in key
        case ast.Attribute(attr=name):
            return name not in (*WALKS, "pop", "update", "copy")
    return False
