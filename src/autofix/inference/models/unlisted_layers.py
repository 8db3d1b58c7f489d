"""Calls to layers that are no single operation, such as recurrent and attention layers."""

from __future__ import annotations

from autofix.inference import autodiff
from autofix.inference.conditions import ALWAYS, DOUBTFUL
from autofix.inference.models import tensor_calls
from autofix.inference.reading import may_hand_back, reachable
from autofix.inference.state import State
from autofix.inference.tables.layers import (
    CELLS,
    FUSED_LSTM_KEYWORDS,
    PAIR_RESULTS,
    SEQUENCE_LAYERS,
)
from autofix.inference.tables.operations import RESULT
from autofix.inference.values import (
    FALSE,
    Argument,
    Arguments,
    Layer,
    NeedsGrad,
    Reference,
    TupleValue,
    Value,
    constant,
    references,
)
from autofix.semantic.module import Site


def call(state: State, layer: Layer, arguments: Arguments, site: Site) -> Value:
    def output() -> Reference:
        given = Arguments([Argument(value) for value in arguments.values()])
        if layer.weight and state.focus.follows_steps:
            given.positional.append(Argument(layer.weight))
        result = tensor_calls.unlisted(
            state, given, site, layer.weight.obj.meta.need if layer.weight else NeedsGrad.NO
        )
        result.obj.kind, result.obj.meta.from_layer = "tensor", True
        return result

    result = output()
    meta = result.obj.meta
    if layer.name in CELLS:
        for argument in arguments.positional[:2]:
            autodiff.save(state, argument, meta, site, layer.name, "input", meta.need)
        if CELLS[layer.name]:
            autodiff.save(state, Argument(result), meta, site, layer.name, RESULT, meta.need)
    if "Dropout" in layer.name:
        may_hand_back(state, result, arguments.values())
    if layer.name in SEQUENCE_LAYERS:
        _note_sequence_saves(state, layer, arguments, result, site)
    results = [result]
    if layer.name in PAIR_RESULTS:
        results += [output() for _ in range(2 if layer.name == "LSTM" else 1)]
    for each in results:
        _note_weights(state, layer, arguments, each, site)
    if len(results) == 3:
        return TupleValue((result, TupleValue(tuple(results[1:]))))
    return TupleValue(tuple(results)) if len(results) == 2 else result


def _note_weights(
    state: State, layer: Layer, arguments: Arguments, result: Reference, site: Site
) -> None:
    """A layer of several steps saves its weights. A cell does so for an input's gradient."""
    if layer.weight is None or not layer.name.startswith((*SEQUENCE_LAYERS, "Transformer")):
        return
    autodiff.note_maker(state, result, layer)
    if state.focus.follows_steps:
        meta, given = result.obj.meta, reachable(state, arguments.values(), into_objects=False)
        need = autodiff.need_of(given) if layer.name in CELLS else meta.need
        autodiff.save(state, Argument(layer.weight), meta, site, layer.name, "weight", need)


def _note_sequence_saves(
    state: State, layer: Layer, arguments: Arguments, result: Reference, site: Site
) -> None:
    meta, built = result.obj.meta, layer.arguments
    is_plain = not built.more_keywords and len(built.positional) < 4
    if is_plain and constant(built.value(None, "batch_first") or FALSE) is False:
        for argument in arguments.positional[:3]:
            if all(ref.obj.layout == "dense" for ref, _ in references(argument.value)):
                autodiff.save(state, argument, meta, site, layer.name, "input", meta.need)
    if SEQUENCE_LAYERS[layer.name]:
        # Only the fused kernel saves it, and other settings take another path on a CPU.
        is_fused = (
            is_plain
            and built.keywords.keys() <= FUSED_LSTM_KEYWORDS
            and not (layer.weight and layer.weight.obj.dtype == "float64")
        )
        doubt = ALWAYS if is_fused else DOUBTFUL
        autodiff.save(state, Argument(result), meta, site, layer.name, RESULT, meta.need, doubt)
