"""Calls whose code we do not see. They read all they are given, and are taken to write nothing."""

from __future__ import annotations

import ast
from dataclasses import replace

from autofix.analysis.flow import autodiff, calls, indexing, layers, mappings, tracing
from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL
from autofix.analysis.flow.events import ModelCall
from autofix.analysis.flow.reading import may_hand_back, reachable, read_all, use_up
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    NONE,
    Arguments,
    Class,
    Const,
    Core,
    Kind,
    Layer,
    Need,
    Row,
    Slots,
    Table,
    Thing,
    Value,
    constant,
    new_list,
    options,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors.layers import TRANSFORMERS_SAVED_KEYWORDS
from autofix.analysis.tensors.operations import MAY_GIVE_BACK

_STORING = frozenset({"append", "appendleft", "extend", "add", "insert", "put", "push", "update"})
_MAY_KEEP = ("store", "record", "remember", "memor", "cache", "enqueue", "put_", "set")
_CONTEXT_METHODS = frozenset({"save_for_backward", "mark_dirty", "mark_non_differentiable"})
_MAKE_NEW_VALUES = ("builtins.", "torch.fft.", "torch.linalg.", "torchvision.ops.")
_FILL_A_LIST = ("heapq.", "bisect.")
_USE_UP = ("builtins.any", "builtins.all")
_PASS_INPUTS_ON = ("collections.namedtuple", "einops.layers.")
_TEXT_METHODS = frozenset(
    {"strip", "rstrip", "lstrip", "lower", "upper", "format", "join", "replace"}
)


def result_of(
    run: Run, given: list[Value], site: Site, at_least: Need = Need.NO, kind: Kind | None = None
) -> Thing:
    read_all(run, given, site)
    operands = reachable(run, given, into_objects=False)
    base = autodiff.computed(run, operands, site, at_least)
    if run.tracking is not None and kind is None:
        base.need = min(max(base.need, Need.UNKNOWN), Need.LIKELY)
    else:
        base.need, base.steps = Need.NO, ()
    return Thing(Core(base, kind, site, certain=kind is not None))


def function(run: Run, name: str, arguments: Arguments, site: Site) -> Value:
    result = result_of(run, arguments.values(), site)
    result.core.made_by = name
    if name.startswith(_FILL_A_LIST):
        run.escaped += arguments.values()
    if name in _USE_UP:
        use_up(run, [value.lazy for value in arguments.values() if type(value) is Row])
    if any(part[:1].isupper() for part in name.split(".")[-2:]):
        result.core.held = arguments.values()
    if not name.startswith(_MAKE_NEW_VALUES):
        may_hand_back(run, result, arguments.values())
    return result


def skipped(run: Run, arguments: Arguments, site: Site, is_model: bool) -> Value:
    """A project function that is too far from the question to be worth following."""
    is_lean = run.focus.expanded is not None
    # A lean trace errs towards gradients, since a fault that it suggests is traced again in full.
    result = result_of(
        run, arguments.values(), site, Need.LIKELY if is_model or is_lean else Need.NO
    )
    result.core.base.from_layer |= is_model
    if is_model:
        _save_inputs(run, arguments, result, site)
    if is_lean:
        call = next((f.call_site for f in run.stack if not f.in_focus and f.call_site), site).node
        taken = reachable(run, arguments.values(), into_objects=False)
        if is_model and run.focus.is_scouting:
            # That a model may save them is all that a scout has to know.
            for argument in arguments.keywords.values():
                base = result.core.base
                autodiff.save(run, argument, base, site, "the model", "input", base.need, DOUBTFUL)
            taken = []
        for thing, _ in (*taken, (result, ALWAYS)):
            thing.core.base.memory.skipped_calls += (call,)
    return result


def model(run: Run, callee: Value, arguments: Arguments, site: Site) -> Value:
    """Calling an object that we know nothing of is taken to run a model."""
    result = result_of(run, arguments.values(), site, Need.LIKELY)
    result.core.base.from_layer = True
    _save_inputs(run, arguments, result, site)
    if getattr(run.frame.statement, "value", None) is site.node and (
        type(run.frame.statement) is ast.Expr
    ):
        run.escaped += arguments.values()  # A callback, which may keep what it is shown.
    if type(callee) is Thing:
        core = callee.core
        result.core.from_setting = core.base.memory.is_argument or core.from_setting
        result.core.base.memory.skipped_calls = core.base.memory.skipped_calls
        # A layer that a setting chooses is often an `Identity`.
        if (core.made_by or "").startswith(_PASS_INPUTS_ON) or (
            result.core.from_setting and len(arguments.values()) == 1
        ):
            may_hand_back(run, result, arguments.values())
        if arguments.spread:
            steps = result.core.base.steps
            call = ModelCall(
                site, core, arguments.spread, steps[-1][0] if steps else None, run.tick(), run.when
            )
            run.trace.model_calls.append(call)
    return result


def _save_inputs(run: Run, arguments: Arguments, result: Thing, site: Site) -> None:
    base = result.core.base
    for keyword in TRANSFORMERS_SAVED_KEYWORDS.intersection(arguments.keywords):
        role = "labels" if keyword == "labels" else "indices"
        autodiff.save(run, arguments.keywords[keyword], base, site, "the model", role, base.need)
    # Most layers and losses save what they are given, but the source does not show this one.
    for argument in arguments.positional:
        autodiff.save(run, argument, base, site, "the model", "input", base.need, DOUBTFUL)


def method(run: Run, receiver: Value, name: str, arguments: Arguments, site: Site) -> Value:
    given = arguments.values()
    if name in ("backward", "manual_backward") and given:
        autodiff.backward(run, given[0], site, "retain_graph" in arguments.keywords)
        return NONE
    if name == "step":
        for optimizer in (o for value in given for o, _ in options(value) if type(o) is Layer):
            layers.method(run, optimizer, name, Arguments(), site)
    if name == "prepare" and given:
        return given[0] if len(given) == 1 else Row(tuple(given))
    if name == "_replace" or name in MAY_GIVE_BACK:
        kept = [receiver, *given]
        return may_hand_back(run, result_of(run, kept, site), kept)
    if type(receiver) is Const and name in ("lower", "upper") and type(receiver.value) is str:
        return Const(getattr(receiver.value, name)())
    if name.startswith(_MAY_KEEP):
        run.escaped += given
    if type(receiver) is not Thing:
        run.trace.unfollowed.add(name)
        is_text = type(receiver) is Const and name != "split"
        return result_of(
            run,
            [*given, *([] if type(receiver) is Class else [receiver])],
            site,
            kind="str" if is_text else None,
        )
    core = receiver.core
    for known, definition in run.focus.by_name:
        if known == name and core.kind is None:
            return calls.call(run, tracing.callable_for(run, definition), arguments, site)
    run.trace.unfollowed.add(name)
    if name in _CONTEXT_METHODS:
        core.slots = core.slots or {}
        run.store(core.slots, ("given", name), Row(tuple(given)))
        return NONE
    if core.kind is None and (found := _by_convention(run, receiver, name, arguments, site)):
        return found
    if core.kind == "str" or name in _TEXT_METHODS or name == "split":
        text = result_of(run, given, site, kind="str")
        return new_list(Row(tail=[(text, ALWAYS)])) if "split" in name else text
    result = result_of(
        run, [receiver, *given] if core.base.steps or core.kind or not given else given, site
    )
    result.core.made_by = core.made_by and f"{core.made_by}().{name}"
    result.core.from_setting = core.base.memory.is_argument and bool(given)
    result.core.base.memory.is_lost = name in ("get", "setdefault") and bool(given)
    if not given or not core.base.steps:
        # It may hand out something that the receiver keeps.
        result.core.base.memory.is_argument = (
            core.base.memory.is_argument and not core.kind and not result.core.base.steps
        )
        read_all(run, [receiver], site)
    return result


def _by_convention(
    run: Run, thing: Thing, name: str, arguments: Arguments, site: Site
) -> Value | None:
    if name in _STORING:
        indexing.keep(thing, Row(tuple(arguments.values())))
        if name != "add":
            may_hand_back(run, thing, arguments.values())
        read_all(run, arguments.values(), site)
        return None if name == "add" else NONE
    if name in mappings.METHODS and (
        name not in ("get", "pop") or isinstance(constant(arguments.value(0)), str)
    ):
        stored: Slots = {
            key[1][0]: value
            for key, value in (thing.core.slots or {}).items()
            if type(key) is tuple and key[0] == "item" and isinstance(key[1][0], str)
        }
        if name == "copy":
            read_all(run, [thing], site)
        return mappings.method(run, Table(stored, thing), name, arguments, site)
    if name in ("parameters", "named_parameters", "train", "eval", "apply", "forward"):
        if name == "forward":
            return model(run, thing, arguments, site)
        return layers.method(run, thing, name, replace(arguments), site)
    return None
