"""Models calls whose code is not followed. They read their arguments, and write to nothing."""

from __future__ import annotations

import ast
from dataclasses import replace

from autofix.inference import autodiff, calls, entry_points, mappings
from autofix.inference.conditions import ALWAYS, DOUBTFUL
from autofix.inference.events import ModelCall, Read
from autofix.inference.models import command_line, indexing, layers, optimizers
from autofix.inference.reading import may_hand_back, reachable, read_all, use_up
from autofix.inference.state import State
from autofix.inference.tables.layers import TRANSFORMERS_SAVED_KEYWORDS
from autofix.inference.tables.operations import MAY_GIVE_BACK
from autofix.inference.tables.standard_library import RESULTS, TEXT_METHODS
from autofix.inference.values import (
    NONE,
    AbstractObject,
    Arguments,
    Class,
    Const,
    DictValue,
    InstanceValue,
    Kind,
    Layer,
    NeedsGrad,
    Reference,
    Slots,
    TupleValue,
    Value,
    constant,
    new_list,
    options,
    references,
)
from autofix.semantic.module import Site

_STORING = frozenset({"append", "appendleft", "extend", "add", "insert", "put", "push", "update"})
_MAY_KEEP = ("store", "record", "remember", "memor", "cache", "enqueue", "put_", "set")
_CONTEXT_METHODS = frozenset({"save_for_backward", "mark_dirty", "mark_non_differentiable"})
_MAKE_NEW_VALUES = ("builtins.", "torch.fft.", "torch.linalg.", "torchvision.ops.")
_FILL_A_LIST = ("heapq.", "bisect.")
_USE_UP = ("builtins.any", "builtins.all")
_PASS_INPUTS_ON = ("collections.namedtuple", "einops.layers.")
_NOT_ONLY_TEXT = ("encode", "decode", "title", "center")
_NUMBERS = {
    "int": "int64",
    "count": "int64",
    "bool": "bool",
    "float": "float32",
    "complex": "complex64",
}


def result_of(
    state: State,
    given: list[Value],
    site: Site,
    at_least: NeedsGrad = NeedsGrad.NO,
    kind: Kind | None = None,
) -> Reference:
    read_all(state, given, site)
    operands = reachable(state, given, into_objects=False)
    meta = autodiff.computed(state, operands, site, at_least)
    if state.focus.notes_copies:
        state.log.unseen_arguments += [
            Read(ref, state.time, state.when | when, site) for ref, when in operands
        ]
    if state.tracking is not None and kind is None:
        meta.need = min(max(meta.need, NeedsGrad.UNKNOWN), NeedsGrad.LIKELY)
    else:
        meta.need, meta.graph_nodes = NeedsGrad.NO, ()
    obj = AbstractObject(meta, kind, site, certain=kind is not None)
    if optimizer := optimizers.over(state, given, site):
        state.memo[obj, "optimizer"] = optimizer
    return Reference(obj)


def _tabled(
    state: State, row: str | None, given: list[Value], site: Site, is_certain: bool = True
) -> Value | None:
    """A number, a string or a list of strings, as a row of the standard library's table says."""
    if row not in (*_NUMBERS, "str", "lines"):
        return None
    read_all(state, given, site)
    result = state.fresh("number" if row in _NUMBERS else "str", site)
    obj = result.obj
    obj.dtype, obj.is_natural, obj.certain = _NUMBERS.get(row or ""), row == "count", is_certain
    return new_list(TupleValue(tail=[(result, ALWAYS)])) if row == "lines" else result


def function(state: State, name: str, arguments: Arguments, site: Site) -> Value:
    if tabled := _tabled(state, RESULTS.get(name), arguments.values(), site):
        return tabled
    result = result_of(state, arguments.values(), site)
    result.obj.made_by = name
    if name.startswith(_FILL_A_LIST):
        state.escaped += arguments.values()
    if name in _USE_UP:
        use_up(state, [value.lazy for value in arguments.values() if type(value) is TupleValue])
    if any(part[:1].isupper() for part in name.split(".")[-2:]):
        result.obj.held = arguments.values()
    if not name.startswith(_MAKE_NEW_VALUES):
        may_hand_back(state, result, arguments.values())
    return result


def skipped(
    state: State, arguments: Arguments, site: Site, is_model: bool, uses_arguments: bool
) -> Reference:
    """Gives the result of a project function that is too far from the question to follow."""
    is_lean = state.focus.expanded is not None
    # A lean run errs towards gradients, since a full run confirms each fault that it suggests.
    result = result_of(
        state, arguments.values(), site, NeedsGrad.LIKELY if is_model or is_lean else NeedsGrad.NO
    )
    result.obj.meta.from_layer |= is_model
    if is_model or any(map(_may_bring_model, arguments.values())):
        autodiff.note_maker(state, result, arguments.value(0) if is_model else None)
    if is_model:
        _save_inputs(state, arguments, result, site)
        optimizers.save_weights(state, arguments.value(0) or NONE, arguments, result.obj.meta, site)
    if is_lean:
        outer = (f.call_site for f in state.stack if not f.in_focus and f.call_site)
        call = site.node if site.node in state.log.expandable else next(outer, site).node
        taken = [result]
        if is_model and state.focus.is_cheap_pass:
            # A cheap pass only has to know that the model may save its arguments.
            for argument in arguments.keywords.values():
                meta = result.obj.meta
                autodiff.save(
                    state, argument, meta, site, "the model", "input", meta.need, DOUBTFUL
                )
        elif uses_arguments and call in state.log.expandable:
            taken += (ref for ref, _ in reachable(state, arguments.values(), into_objects=False))
        for ref in taken if call in state.log.expandable else ():
            ref.obj.meta.storage.skipped_calls += (call,)
    return result


def _may_bring_model(argument: Value) -> bool:
    is_object = any(type(each) in (InstanceValue, Layer) for each, _ in options(argument))
    return is_object or any(ref.obj.meta.from_layer for ref, _ in references(argument))


def model(state: State, callee: Value, arguments: Arguments, site: Site) -> Value:
    """Calling an object of unknown class is taken to run a model."""
    result = result_of(state, arguments.values(), site, NeedsGrad.LIKELY)
    result.obj.meta.from_layer = True
    _save_inputs(state, arguments, result, site)
    autodiff.note_maker(state, result, callee)
    optimizers.save_weights(state, callee, arguments, result.obj.meta, site)
    if getattr(state.frame.statement, "value", None) is site.node and (
        type(state.frame.statement) is ast.Expr
    ):
        state.escaped += arguments.values()  # A callback, which may keep what it is shown.
    if type(callee) is Reference:
        obj = callee.obj
        result.obj.from_setting = obj.meta.storage.is_argument or obj.from_setting
        result.obj.meta.storage.skipped_calls = obj.meta.storage.skipped_calls
        # A layer that a setting chooses is often an `Identity`.
        if (obj.made_by or "").startswith(_PASS_INPUTS_ON) or (
            result.obj.from_setting and len(arguments.values()) == 1
        ):
            may_hand_back(state, result, arguments.values())
        if arguments.spread:
            graph_nodes = result.obj.meta.graph_nodes
            call = ModelCall(
                site,
                obj,
                arguments.spread,
                graph_nodes[-1][0] if graph_nodes else None,
                state.tick(),
                state.when,
            )
            state.log.model_calls.append(call)
    return result


def _save_inputs(state: State, arguments: Arguments, result: Reference, site: Site) -> None:
    meta = result.obj.meta
    for keyword in TRANSFORMERS_SAVED_KEYWORDS.intersection(arguments.keywords):
        role = "labels" if keyword == "labels" else "indices"
        autodiff.save(state, arguments.keywords[keyword], meta, site, "the model", role, meta.need)
    # Most layers and losses save what they are given, but the source does not show this one.
    for argument in arguments.positional:
        autodiff.save(state, argument, meta, site, "the model", "input", meta.need, DOUBTFUL)


def method(state: State, receiver: Value, name: str, arguments: Arguments, site: Site) -> Value:
    given = arguments.values()
    if name in ("backward", "manual_backward") and given:
        autodiff.backward(state, given[0], site, "retain_graph" in arguments.keywords)
        return NONE
    if name == "step":
        optimizers.unknown_step(state, receiver, arguments, site)
    if name == "prepare" and given:
        return given[0] if len(given) == 1 else TupleValue(tuple(given))
    if name == "_replace" or name in MAY_GIVE_BACK:
        kept = [receiver, *given]
        return may_hand_back(state, result_of(state, kept, site), kept)
    if folded := _folded_text(receiver, name, arguments):
        return folded
    if name.startswith(_MAY_KEEP):
        state.escaped += given
    if type(receiver) is not Reference:
        state.log.unfollowed.add(name)
        row = TEXT_METHODS.get(name) if type(receiver) is Const else None
        operands = [*given, *([] if type(receiver) is Class else [receiver])]
        return _tabled(state, row, given, site) or result_of(state, operands, site)
    obj = receiver.obj
    for known, definition in state.focus.by_name:
        if known == name and obj.kind is None:
            return calls.call(state, entry_points.callable_for(state, definition), arguments, site)
    state.log.unfollowed.add(name)
    if name in _CONTEXT_METHODS:
        obj.slots = obj.slots or {}
        state.store(obj.slots, ("given", name), TupleValue(tuple(given)))
        return NONE
    if obj.kind is None and (found := _by_convention(state, receiver, name, arguments, site)):
        return found
    made_by, row = obj.made_by and f"{obj.made_by}().{name}", TEXT_METHODS.get(name)
    if tabled := _tabled(state, RESULTS.get(made_by or ""), given, site):
        return tabled
    # The name of the method suggests a string, but other classes have these methods too.
    if obj.kind == "str" or (row in ("str", "lines") and name not in _NOT_ONLY_TEXT):
        is_text = obj.kind == "str" and obj.certain
        if tabled := _tabled(state, row, given, site, is_text):
            return tabled
    result = result_of(
        state, [receiver, *given] if obj.meta.graph_nodes or obj.kind or not given else given, site
    )
    result.obj.made_by = made_by
    if name == "sample" and (made_by or "").startswith("torch.distributions."):
        result.obj.meta.need, result.obj.meta.graph_nodes = NeedsGrad.NO, ()
    if made_by == "argparse.ArgumentParser().parse_known_args":
        result.obj.made_by = command_line.NAMESPACE
        return TupleValue((result, state.fresh(None, site)))
    result.obj.from_setting = obj.meta.storage.is_argument and bool(given)
    result.obj.meta.storage.is_lost = name in ("get", "setdefault") and bool(given)
    if not given or not obj.meta.graph_nodes:
        # It may hand out something that the receiver keeps.
        result.obj.meta.storage.is_argument = (
            obj.meta.storage.is_argument and not obj.kind and not result.obj.meta.graph_nodes
        )
        read_all(state, [receiver], site)
    return result


def _folded_text(receiver: Value, name: str, arguments: Arguments) -> Value | None:
    """Works out a method of a constant string, which may spell out an order of layers."""
    text, given = constant(receiver), [constant(value) for value in arguments.values()]
    if type(text) is not str or arguments.keywords or not all(type(v) is str for v in given):
        return None
    if (name, len(given)) in (("lower", 0), ("upper", 0), ("replace", 2)):
        return Const(getattr(text, name)(*given))
    return None


def _by_convention(
    state: State, ref: Reference, name: str, arguments: Arguments, site: Site
) -> Value | None:
    if name in _STORING:
        indexing.keep(ref, TupleValue(tuple(arguments.values())))
        if name != "add":
            may_hand_back(state, ref, arguments.values())
        read_all(state, arguments.values(), site)
        return None if name == "add" else NONE
    if name in mappings.METHODS and (
        name not in ("get", "pop") or isinstance(constant(arguments.value(0)), str)
    ):
        stored: Slots = {
            key[1][0]: value
            for key, value in (ref.obj.slots or {}).items()
            if type(key) is tuple and key[0] == "item" and isinstance(key[1][0], str)
        }
        if name == "copy":
            read_all(state, [ref], site)
        return mappings.method(state, DictValue(stored, ref), name, arguments, site)
    if name in ("parameters", "named_parameters", "train", "eval", "apply", "forward"):
        if name == "forward":
            return model(state, ref, arguments, site)
        return layers.method(state, ref, name, replace(arguments), site)
    return None
