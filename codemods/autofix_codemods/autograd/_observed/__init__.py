"""Turns an in-place fault that a run showed into findings, one for each way to mend it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from autofix.codemod import UNTESTED, Facts, Finding, Fix, Note, observed
from autofix_codemods.autograd._observed import leaves, saves, views, writes
from autofix_codemods.autograd._observed.places import Place, places

_VIEW_RULES = {
    "multi-view": ("split-output-write", "is one of several views from one call and is written"),
    "view-base": ("split-output-write", "is written while views that were cut from it are in use"),
    "function-view": (
        "function-output-write",
        "is a view that a custom Function or a backward hook returned, and is written",
    ),
    "no-grad-view": ("no-grad-view-write", "is a view made without gradients and is written"),
    "leaf": ("leaf-write", "is, or is a view of, a leaf that needs a gradient, and is written"),
    "expanded": ("expanded-write", "repeats its elements and is written"),
    "overlap": ("overlapping-write", "is written from a part of its own memory"),
}
_STEP = (
    "Either call every backward before the first step, which uses the old weights, or compute the "
    "later loss again after the step, which uses the new ones."
)
_CHOICE = "Write to a copy, and pass that to whatever should see the new values."
_MOST_CALLS_SHOWN = 2


def findings(rule: str, failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    fault = failure.fault
    if fault is None or rule != _rule_for(fault):
        return
    if fault.kind.value in ("leaf", "function-view"):
        fault = replace(fault, writes=tuple(_with_values(each, failure) for each in fault.writes))
    write = _write_of(fault)
    written, saved = places(write, facts), places(fault.saved, facts)
    if not written and not saved:
        return
    at = (written or saved)[0]
    message, notes = _message(rule, fault, at), _notes(fault, written, saved, facts)
    fixes = [] if rule == "step-before-backward" else list(_fixes(fault, written, saved, facts))
    advice = _STEP if rule == "step-before-backward" else _CHOICE
    for fix in fixes:
        needs_choice = any(a.is_unknown and a is not UNTESTED for a in fix.requires.values())
        yield Finding(at.site, message, notes, fix, advice=advice * needs_choice)
    if not fixes:
        yield Finding(at.site, message, notes, advice=advice)


def _with_values(write: observed.Access, failure: observed.Failure) -> observed.Access:
    """A refused write has the traceback's frames, whose variables show more of its aliases."""
    values = {(each.path, each.line): each.values for each in failure.stack}
    stack = (replace(each, values=values.get((each.path, each.line), ())) for each in write.stack)
    return replace(write, stack=tuple(stack))


def _write_of(fault: observed.InPlaceError) -> observed.Access | None:
    steps = (write for write in fault.writes if write.in_optimizer)
    return next(steps, fault.writes[0] if fault.writes else None)


def _rule_for(fault: observed.InPlaceError) -> str:
    write = _write_of(fault)
    if write and write.in_optimizer and fault.kind.value == "saved":
        return "step-before-backward"
    if fault.kind.value in _VIEW_RULES:
        return _VIEW_RULES[fault.kind.value][0]
    if fault.saved and fault.saved.argument == "result":
        return "saved-output-write"
    dtype = fault.tensor.dtype if fault.tensor else None
    is_target = fault.saved is not None and fault.saved.argument == "target"
    is_whole = dtype is not None and ("int" in dtype or dtype == "bool")
    return "saved-label-write" if is_target or is_whole else "saved-input-write"


def _message(rule: str, fault: observed.InPlaceError, at: Place) -> str:
    if rule == "step-before-backward":
        return "this updates weights that a later backward still needs"
    subject = f"`{at.frame.holders[0]}`" if at.frame.holders else "a tensor"
    if fault.kind.value in _VIEW_RULES:
        text = _VIEW_RULES[fault.kind.value][1]
        return f"{subject} {text}" + " in place" * text.endswith("written")
    saver = _named(fault.saved.op if fault.saved else fault.node)
    return f"{subject} is written in place after {saver} saved it for backward"


def _named(operation: str) -> str:
    name = operation.lstrip("_").removesuffix("_forward")
    return f"`{name}`" if name else "an operation"


def _notes(
    fault: observed.InPlaceError, written: list[Place], saved: list[Place], facts: Facts
) -> list[Note]:
    notes = []
    write = _write_of(fault)
    if write and written and write.in_library and not write.in_optimizer:
        # The last frames of a layer are torch's plumbing, and tell nobody anything.
        foreign = (frame for frame in reversed(write.stack) if "torch" not in frame.path.parts)
        frame = next(foreign, write.stack[-1])
        frame = write.stack[-1] if frame.in_project else frame
        where = f"{'/'.join(frame.path.parts[-2:])}:{frame.line}"
        notes.append(Note(written[0].site, f"the write is in `{frame.function}`, at {where}"))
    if fault.saved and saved:
        what = "its output" if fault.saved.argument == "result" else "it"
        notes.append(Note(saved[0].site, f"{_named(fault.saved.op)} saves {what} here"))
    # An optimizer has held the weights all along, whatever its caller was given.
    for alias in places(None if write and write.in_optimizer else fault.alias, facts)[:1]:
        is_view = fault.alias is not None and bool(fault.alias.op)
        how = "the view is made here" if is_view else "the same tensor is passed on here"
        notes.append(Note(alias.site, how))
    shown = {note.at for note in notes} | {each.site for each in saved}
    calls = [each for each in written[1:] if each.site not in shown and each.frame.holders]
    return notes + [Note(c.site, "this call leads to the write") for c in calls[:_MOST_CALLS_SHOWN]]


def _fixes(
    fault: observed.InPlaceError, written: list[Place], saved: list[Place], facts: Facts
) -> Iterator[Fix]:
    """Fixes that the source shows to be right come before those that rest on this one run."""
    kind, write = fault.kind.value, _write_of(fault)
    if kind == "overlap":
        yield from views.source_cloned(written)
        return
    if kind == "leaf" and write:
        yield from leaves.fixes(fault, write, written, facts)
        return
    ways = writes.Ways(fault, write, written, facts)
    yield from ways.shown_safe()
    yield from views.expansion_cloned(fault, facts) if kind == "expanded" else ()
    yield from ways.flag_off()
    if kind == "saved":
        at_save = list(saves.cloned(fault, saved, written))
        is_near = saves.is_torchs_own(fault)
        yield from at_save if is_near else ()
        yield from ways.unread()
        yield from () if is_near else at_save
        yield from saves.all_cloned(saved)
    else:
        yield from ways.unread()
        yield from views.as_slices(fault, facts)
        yield from ways.assumed()
