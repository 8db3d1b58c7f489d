"""Calls to layers that are no single operation, such as recurrent and attention layers."""

from __future__ import annotations

from autofix.analysis.flow import (
    autodiff,
    tensor_calls,
)
from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL
from autofix.analysis.flow.reading import may_hand_back
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    FALSE,
    Argument,
    Arguments,
    Layer,
    Need,
    Row,
    Thing,
    Value,
    constant,
    things,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors.layers import (
    CELLS,
    FUSED_LSTM_KEYWORDS,
    PAIR_RESULTS,
    SEQUENCE_LAYERS,
)
from autofix.analysis.tensors.operations import RESULT


def call(run: Run, layer: Layer, arguments: Arguments, site: Site) -> Value:
    def output() -> Thing:
        given = Arguments([Argument(value) for value in arguments.values()])
        result = tensor_calls.unlisted(
            run, given, site, layer.weight.core.base.need if layer.weight else Need.NO
        )
        result.core.kind, result.core.base.from_layer = "tensor", True
        return result

    result = output()
    base = result.core.base
    if layer.name in CELLS:
        for argument in arguments.positional[:2]:
            autodiff.save(run, argument, base, site, layer.name, "input", base.need)
        if CELLS[layer.name]:
            autodiff.save(run, Argument(result), base, site, layer.name, RESULT, base.need)
    if "Dropout" in layer.name:
        may_hand_back(run, result, arguments.values())
    if layer.name in SEQUENCE_LAYERS:
        _note_sequence_saves(run, layer, arguments, result, site)
    if layer.name not in PAIR_RESULTS:
        return result
    return Row((result, Row((output(), output())) if layer.name == "LSTM" else output()))


def _note_sequence_saves(
    run: Run, layer: Layer, arguments: Arguments, result: Thing, site: Site
) -> None:
    base, built = result.core.base, layer.arguments
    is_plain = not built.more_keywords and len(built.positional) < 4
    if is_plain and constant(built.value(None, "batch_first") or FALSE) is False:
        for argument in arguments.positional[:3]:
            if all(thing.core.layout == "dense" for thing, _ in things(argument.value)):
                autodiff.save(run, argument, base, site, layer.name, "input", base.need)
    if SEQUENCE_LAYERS[layer.name]:
        # Only the fused kernel saves it, and other settings take another path on a CPU.
        is_fused = (
            is_plain
            and built.keywords.keys() <= FUSED_LSTM_KEYWORDS
            and not (layer.weight and layer.weight.core.dtype == "float64")
        )
        doubt = ALWAYS if is_fused else DOUBTFUL
        autodiff.save(run, Argument(result), base, site, layer.name, RESULT, base.need, doubt)
