"""Every row of the operation and layer tables, against what real torch does.

A tensor counts as saved if backward fails once that tensor alone has been rewritten.
"""

import inspect
import itertools
from contextlib import suppress
from operator import attrgetter

import pytest
import torch
from torch import nn

from autofix.inference.tables import dtypes, layers, operations
from autofix.inference.tables.layers import CELLS, LAYERS
from autofix.inference.tables.operations import OPERATIONS, RESULT
from operation_samples import definite, function, image, mask, real, sample, whole

pytestmark = pytest.mark.filterwarnings("ignore")
SHARING = {"view", "strided", "permuted", "expanded", "reshaped", "pieces", "views", "detached"}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def rows(condition=lambda row: True):
    return pytest.mark.parametrize("name", [n for n, row in OPERATIONS.items() if condition(row)])


def is_real(value):
    return torch.is_tensor(value) and (value.is_floating_point() or value.is_complex())


def trained(value):
    """Not a leaf, so it may be written."""
    if isinstance(value, list):
        return [trained(each) for each in value]
    return value.clone().requires_grad_().clone() if is_real(value) else value


def first(value):
    return value[0] if isinstance(value, tuple | list) else value


def shares(one, other):
    return one.untyped_storage().data_ptr() == other.untyped_storage().data_ptr()


def raises(text, action, *arguments):
    try:
        action(*arguments)
    except RuntimeError as error:
        if text not in str(error):
            raise
        return True
    return False


def is_saved(tensor, result):
    total = first(result).sum().real
    torch.autograd.graph.increment_version(tensor)
    return raises("modified by an inplace operation", total.backward)


def saved_by(call, name, needing):
    """The parameters, and RESULT, that are saved when those in `needing` need a gradient."""
    parameters, found = OPERATIONS[name].parameters, set()
    for suspect in (*parameters, RESULT):
        given = sample(name)
        bound = {
            p: trained(a) if p in needing else a for p, a in zip(parameters, given, strict=False)
        }
        result = call(*bound.values(), *given[len(bound) :])
        tensor = first(result if suspect == RESULT else bound.get(suspect))
        if torch.is_tensor(tensor) and is_saved(tensor, result):
            found.add(suspect)
    return found


def ways_to_train(name):
    pairs = zip(OPERATIONS[name].parameters, sample(name), strict=False)
    able = [p for p, value in pairs if is_real(first(value)) and p not in ("target", "bias")]
    return [set(c) for n in range(len(able)) for c in itertools.combinations(able, n + 1)]


def claimed(name, needing):
    return {saved for saved, by in OPERATIONS[name].saves if by is None or by in needing}


def in_place_form(name):
    if "inplace" in OPERATIONS[name].parameters:
        return lambda *arguments: function(name)(*arguments, inplace=True)
    return getattr(torch.Tensor, f"{name}_", None)


@rows()
def test_what_is_returned(name):
    row, given = OPERATIONS[name], trained(sample(name))
    source, returned = first(given[0]), function(name)(*given)
    result = first(returned)
    assert shares(result, source) == (row.result in SHARING)
    if result.requires_grad and not row.differentiable:
        assert raises("is not implemented", result.sum().backward)
    else:
        assert result.requires_grad == row.differentiable
    if row.result in SHARING:
        assert isinstance(returned, tuple) == (row.result in ("pieces", "views"))
        assert (0 in result.stride()) == (row.result == "expanded")
        assert raises("multiple views", result.zero_) == (row.result == "pieces")
        assert row.result == "pieces" or source._version == 1
    if row.result in ("view", "strided", "permuted"):
        assert result.is_contiguous() == (row.result == "view")
    if row.result == "reshaped":
        assert not shares(function(name)(source.t(), *given[1:]), source)
    if row.result == "dropped":
        assert shares(function(name)(source, training=False), source)
    if row.result == "with indices":
        pair = function(name)(*given, dim=0)
        assert pair.values is pair[0]
        assert pair.indices is pair[1]
    elif row.result == "copy":
        assert torch.is_tensor(returned)
    if row.reduces and len(given) == 1:
        assert result.dim() == 0


@rows(lambda row: row.differentiable and row.result != "with indices")
def test_what_is_saved(name):
    if OPERATIONS[name].result in SHARING:
        assert not OPERATIONS[name].saves
    assert ways_to_train(name)
    for needing in ways_to_train(name):
        if OPERATIONS[name].result not in SHARING or needing == {"input"}:
            expected = claimed(name, needing) | ({RESULT} if name == "pow" else set())
            assert saved_by(function(name), name, needing) == expected, needing


def test_where_a_number_changes_what_is_saved():
    """The row of `pow` leaves out that a constant tensor as exponent saves the result too."""
    assert saved_by(lambda x, _: x**2, "pow", {"input"}) == {"input"}
    assert not saved_by(lambda x, _: x.pow_(2), "pow", {"input"})
    for name in ("adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d"):
        assert not saved_by(lambda x, _, name=name: function(name)(x, 1), name, {"input"})


@rows(lambda row: row.result == "with indices")
def test_only_the_indices_of_a_pair_are_saved(name):
    for suspect in ("input", "values", "indices"):
        source, *rest = trained(sample(name))
        pair = function(name)(source, *rest, dim=0)
        assert is_saved(getattr(pair, suspect, source), pair) == (suspect == "indices")
    if OPERATIONS[name].reduces:
        assert saved_by(function(name), name, {"input"}) == {"input", RESULT}


@rows(lambda row: row.differentiable and row.result not in SHARING and in_place_form(row.name))
def test_what_is_saved_in_place(name):
    for needing in ways_to_train(name):
        expected = claimed(name, needing) - {"input", RESULT}
        if OPERATIONS[name].saves_result_in_place or name == "pow":
            expected |= {"input", RESULT}
        assert saved_by(in_place_form(name), name, needing) == expected, needing


@rows(lambda row: not row.name.startswith("view_as_"))
def test_dtype_rule(name):
    rule, checked = OPERATIONS[name].dtype, 0
    pairs = [(d, d) for d in ("float32", "float64", "int32")] + [("float32", "float64")]
    for pair in pairs if rule in ("promoted", "floating") else pairs[:-1]:
        given = sample(name)
        holder = given[0] if isinstance(given[0], list) else given
        places = [i for i, value in enumerate(holder) if is_real(value)]
        used = [pair[min(n, 1)] for n in range(len(places))]
        for place, dtype in zip(places, used, strict=True):
            holder[place] = (holder[place] + (dtype == "int32")).to(getattr(torch, dtype))
        try:
            result = first(function(name)(*given))
        except (RuntimeError, NotImplementedError):
            assert pair != ("float32", "float32")
            continue
        expected = dtypes.promote(used[0], used[-1]) if used else "int64"
        if rule in ("bool", "int64"):
            expected = rule
        elif dtypes.is_integral(expected):
            expected = {"floating": "float32", "summed": "int64"}.get(rule, expected)
        assert result.dtype == getattr(torch, expected), pair
        checked += 1
    assert checked


@rows(lambda row: {"inplace", "dim"} & {*row.parameters})
def test_positions_of_inplace_and_dim(name):
    row, call = OPERATIONS[name], function(name)
    if "inplace" in row.parameters:
        assert tuple(inspect.signature(call).parameters)[: len(row.parameters)] == row.parameters
    if "dim" in row.parameters:
        position = row.parameters.index("dim")
        given = sample(name)
        before, after = [*given, 2][:position], given[position + 1 :]
        named = dict(zip(row.parameters[position + 1 :], after, strict=False))
        by_position, by_name = call(*before, 1, *after), call(*before, dim=1, **named)
        assert torch.equal(first(by_position), first(by_name))


@pytest.mark.parametrize("name", sorted(operations.OUT_OF_PLACE_TWINS))
def test_twin_gives_what_the_write_leaves(name):
    target, *rest = sample(name)
    expected = getattr(target, name)(*rest)
    assert not shares(expected, target)
    assert getattr(target, f"{name}_")(*rest) is target
    assert torch.equal(target, expected)


def test_fills_are_accepted_on_an_expanded_tensor():
    arguments = {
        "fill": [1],
        "zero": [],
        "masked_fill": [mask(), 1],
        "index_fill": [0, whole(1), 1],
        "index_put": [(whole(1),), real(4)],
        "add": [1],
        "copy": [real()],
    }
    accepted = {
        name
        for name, given in arguments.items()
        if not raises("single memory location", getattr(real(4).expand(4, 4), f"{name}_"), *given)
    }
    assert accepted == operations.FILLS_EVERY_REPEAT


@pytest.mark.parametrize("name", sorted(operations.FILLS_EVERY_REPEAT))
def test_fill_of_an_expanded_tensor_has_no_gradient(name):
    given = {"zero": [], "masked_fill": [mask(), 1], "index_fill": [0, whole(1), 1], "fill": [1]}
    wide = trained(real(4)).expand(4, 4)
    getattr(wide, f"{name}_")(*given.get(name, [(whole(1),), real(4)]))
    assert raises("single memory location", wide.sum().backward)


@pytest.mark.parametrize("name", operations.ALIASES)
def test_alias_saves_what_its_row_does(name):
    row = operations.ALIASES[name]
    for needing in ways_to_train(row):
        assert saved_by(attrgetter(name)(torch), row, needing) == claimed(row, needing)


@pytest.mark.parametrize("name", operations.SEVERAL_RESULTS)
def test_what_a_decomposition_saves(name):
    fields, saved = (names.split() for names in operations.SEVERAL_RESULTS[name])
    for suspect in ("input", *fields):
        source = trained(definite())
        results = attrgetter(name)(torch)(source, *[real()] * name.endswith("solve"))
        assert list(getattr(results, "__match_args__", fields)) == fields
        tensor = dict(zip(fields, results, strict=True)).get(suspect, source)
        used = next(each for each in results if each.requires_grad)
        assert is_saved(tensor, used) == (suspect in saved), suspect


@pytest.mark.parametrize("name", sorted(operations.MAY_GIVE_BACK))
def test_function_may_give_back_its_input(name):
    source = real()
    rest = [2] if name.startswith("unsafe") else [0.5, False] if "dropout" in name else []
    assert shares(first(function(name)(source, *rest)), source)


def test_listed_names_exist():
    assert all(hasattr(torch.Tensor, f"{name}_") for name in operations.OTHER_WRITES)
    assert not operations.OTHER_WRITES & OPERATIONS.keys()
    listed = {*OPERATIONS, *operations.OTHER_WRITES, *operations.RARE_WRITES}
    in_place = {name for name in dir(torch.Tensor) if name[-1] == "_" != name[0]}
    assert {name[:-1] for name in in_place - operations.NOT_WRITES} <= listed
    assert all(hasattr(torch, name) for name in operations.FACTORIES)
    assert all(hasattr(torch.Tensor, name) for name in operations.NEW_METHODS)
    # Named tensors are gone from today's torch, and old code still has them.
    assert all(hasattr(torch.Tensor, name) for name in operations.NOT_WRITES - {"rename_"})


def test_every_method_that_gives_a_view_is_known():
    attempts = [(), (1,), (0, 1), (1, 1, 2), ((4, 4),), ((1, 3),), (real(),), (1, (2, 2))]
    found = set()
    for name in dir(torch.Tensor):
        if name.startswith("_") or name.endswith("_"):
            continue
        for given in attempts:
            source = trained(real())
            with suppress(Exception):
                result = first(getattr(source, name)(*given))
                if result is not source and result._base is source:
                    found.add(name)
    assert {"narrow", "chunk", "expand_as"} <= found
    unknown = found - {name for name, row in OPERATIONS.items() if row.result in SHARING}
    # Two serve torch's own compilers, and the deprecated `resize_as` is a custom Function.
    assert unknown <= {"index", "slice_inverse", "resize_as"}


def build(name, **options):
    """A layer, and arguments for it."""
    sizes = {
        "Linear Embedding RNN GRU LSTM": (4, 4),
        "Conv": (4, 4, 1),
        "GroupNorm": (2, 4),
        "LayerNorm BatchNorm SyncBatchNorm InstanceNorm": (4,),
        "MaxPool AvgPool Adaptive Upsampl PixelShuffle ZeroPad": (2,),
        "ReflectionPad ReplicationPad LocalResponseNorm": (2,),
        "Bilinear": (4, 4, 4),
        "ConstantPad Threshold": (1, 0.0),
        "Unflatten": (1, (2, 2)),
        "MultiheadAttention": (4, 2),
    }
    given = next((v for k, v in sizes.items() if name.startswith(tuple(k.split()))), ())
    layer = getattr(nn, name)(*given, **options)
    if name.endswith("Loss") or name == "Embedding":
        return layer, sample(LAYERS[name].operation)[: 1 if name == "Embedding" else 2]
    if name in ("Bilinear", "CosineSimilarity", "PairwiseDistance"):
        return layer, [real(), real()]
    if name == "MultiheadAttention":
        return layer, [real(4, 4, 4) for _ in range(3)]
    return layer, [image(name) if name in LAYERS else real() if name in CELLS else real(4, 4, 4)]


def saved_by_layer(name, **options):
    found = set()
    for suspect in (0, 1, 2, "weight", RESULT):
        layer, given = build(name, **options)
        given[0] = trained(given[0])
        result = layer(*given)
        tensors = {**dict(enumerate(given)), "weight": getattr(layer, "weight", None)}
        tensor = {**tensors, RESULT: first(result)}.get(suspect)
        if tensor is not None and is_saved(tensor, result):
            found.add(suspect)
    return found


@pytest.mark.parametrize("name", LAYERS)
def test_layer_acts_as_its_operation(name):
    kind, (layer, given) = LAYERS[name], build(name)
    row = OPERATIONS[kind.operation]
    assert kind.has_weight == (getattr(layer, "weight", None) is not None)
    constructor = list(inspect.signature(type(layer)).parameters)
    position = constructor.index("inplace") if "inplace" in constructor else None
    assert kind.inplace_position == position
    assert shares(layer(*given), given[0]) == (row.result in SHARING)
    if row.result not in SHARING:
        places = {p: i for i, p in enumerate(row.parameters[: len(given)])}
        expected = {places.get(p, p) for p in claimed(row.name, {"input", "weight"})}
        assert saved_by_layer(name) == expected
    if position is not None:
        assert saved_by_layer(name, inplace=True) == (
            {0, RESULT} if row.saves_result_in_place else set()
        )


@pytest.mark.parametrize("name", CELLS)
def test_cell(name):
    assert saved_by_layer(name) == ({0, RESULT} if CELLS[name] else {0})


@pytest.mark.parametrize("name", layers.SEQUENCE_LAYERS)
def test_sequence_layer(name):
    inputs = set(range(len(build(name)[1])))
    result = {RESULT} if layers.SEQUENCE_LAYERS[name] else set()
    assert saved_by_layer(name) == inputs | result
    assert saved_by_layer(name, batch_first=True) == result


def test_settings_under_which_an_lstm_saves_its_result():
    settings = {"num_layers": 2, "batch_first": True, "dropout": 0.5}
    assert {*settings, "input_size", "hidden_size"} == layers.FUSED_LSTM_KEYWORDS
    assert RESULT in saved_by_layer("LSTM", **settings)
    assert RESULT not in saved_by_layer("LSTM", bidirectional=True)
    assert RESULT not in saved_by_layer("LSTM", proj_size=2)


@pytest.mark.parametrize("name", sorted(layers.PAIR_RESULTS))
def test_layer_gives_a_pair(name):
    layer, given = build(name)
    result = layer(*given)
    assert isinstance(result, tuple)
    assert len(result) == 2


def test_layers_with_a_weighted_prefix_have_parameters():
    for name in (*CELLS, *layers.PAIR_RESULTS):
        assert name.startswith(layers.WEIGHTED_PREFIXES)
        assert list(build(name)[0].parameters())
    assert all(any(n.startswith(p) for n in dir(nn)) for p in layers.WEIGHTED_PREFIXES)


def test_promotion():
    for one, other in itertools.product(dtypes.PROMOTION_ORDER, repeat=2):
        expected = torch.promote_types(getattr(torch, one), getattr(torch, other))
        assert getattr(torch, dtypes.promote(one, other)) == expected
    numbers = {"bool": True, "int64": 1, "float32": 1.0}
    for dtype, (kind, number) in itertools.product(dtypes.PROMOTION_ORDER, numbers.items()):
        result = torch.ones(1, dtype=getattr(torch, dtype)) + number
        assert getattr(torch, dtypes.with_scalar(dtype, kind)) == result.dtype
    for method, dtype in dtypes.CASTS.items():
        assert getattr(real(), method)().dtype == getattr(torch, dtype)
