"""Calls to torch, NumPy, einops and the few other libraries that matter to tensors."""

from __future__ import annotations

from autofix.inference import (
    autodiff,
    calls,
    instance_checks,
    sequences,
    statements,
    truth,
    unknown_calls,
)
from autofix.inference.conditions import ALWAYS, DOUBTFUL
from autofix.inference.models import (
    builtin_calls,
    layers,
    numpy_calls,
    promotion,
    ranks,
    tensor_calls,
    tensor_methods,
    tensor_views,
)
from autofix.inference.reading import may_hand_back, reachable, read_all
from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.tables.operations import (
    ALIASES,
    FACTORIES,
    MAY_GIVE_BACK,
    OPERATIONS,
    SEVERAL_RESULTS,
    UNLISTED_DTYPES,
)
from autofix.inference.tables.standard_library import RESULTS
from autofix.inference.values import (
    FALSE,
    NONE,
    TRUE,
    Argument,
    Arguments,
    External,
    InstanceValue,
    Layer,
    NeedsGrad,
    Reference,
    TupleValue,
    Value,
    constant,
    references,
)
from autofix.semantic.module import Site

_OPERATION_HOMES = frozenset({"torch", "torch.nn.functional", "torch.Tensor", "torch.special"})
_GIVE_BACK_THEIR_FIRST = frozenset(
    """DataParallel DistributedDataParallel weight_norm spectral_norm script compile tqdm
    convert_sync_batchnorm track checkpoint_wrapper scale_loss""".split()
)
_PADDINGS: dict[object, str] = {"reflect": "reflection_pad", "replicate": "replication_pad"}
_OPTIMIZERS = ("Adam", "AdamW", "SGD", "Adafactor", "LAMB")


def call(state: State, name: str, arguments: Arguments, site: Site) -> Value:
    home, _, last = name.rpartition(".")
    package = name.partition(".")[0]
    first = arguments.value(0)
    if name in builtin_calls.HANDLERS:
        return builtin_calls.HANDLERS[name](state, arguments, site)
    if last in _GIVE_BACK_THEIR_FIRST and first and package != "re" and package != "builtins":
        return first
    if last.endswith(_OPTIMIZERS) or (home == "torch.optim" and last[:1].isupper()):
        return Layer(layers.OPTIMIZER, site, arguments)
    if name == "apex.amp.initialize" and first:
        optimizers = arguments.value(1, "optimizers")
        return TupleValue((first, optimizers)) if optimizers else first
    found = None
    if package == "torch":
        found = _torch(state, home, last, arguments, site)
    elif package == "numpy":
        found = numpy_calls.call(state, name, arguments, site)
    elif package == "math" and name not in RESULTS:
        found = unknown_calls.result_of(state, arguments.values(), site, kind="number")
    elif home == "einops" and last in ("rearrange", "repeat") and first:
        pattern = constant(arguments.value(1, "pattern"))
        found = state.each(first, lambda one: _einops(state, one, pattern, site, last == "repeat"))
    elif name in ("einops.reduce", "einops.einsum"):
        found = tensor_calls.unlisted(state, arguments, site)
    elif name == "tqdm.trange":
        found = builtin_calls.HANDLERS["builtins.range"](
            state, Arguments(arguments.positional), site
        )
    return found or unknown_calls.function(state, name, arguments, site)


def _einops(state: State, value: Value, pattern: object, site: Site, repeats: bool) -> Value:
    if type(value) is Reference:
        return tensor_views.ranked(
            tensor_views.rearranged(state, value, pattern, site, repeats), None
        )
    return unknown_calls.result_of(state, [value], site)


def _torch(state: State, home: str, name: str, arguments: Arguments, site: Site) -> Value | None:
    first = arguments.find(0, "data") or arguments.find(None, "tensor")
    if mode := _mode(state, name, arguments):
        return mode
    if name in ("Parameter", "Variable"):
        return _wrapped(state, name, first, arguments, site)
    if home in ("torch.nn", "torch.nn.modules") or home.startswith("torch.nn.modules."):
        return layers.build(state, name, arguments, site) if name[:1].isupper() else None
    if home == "torch.nn.init" and first:
        return _initialised(state, first, name, site)
    if name == "__init__" and first and type(first.value) is InstanceValue:
        return layers.base_method(state, first.value, name, arguments.without_first(), site)
    if home == "torch.autograd" and name in ("backward", "grad"):
        return _differentiate(state, name, arguments, site)
    if name == "checkpoint" and first:
        rest = arguments.without_first()
        rest.keywords = {k: v for k, v in rest.keywords.items() if k != "use_reentrant"}
        return calls.call(state, first.value, rest, site)
    if (home == "torch" and (name in FACTORIES or name.endswith("Tensor"))) or (
        home == "torch.cuda" and name.endswith("Tensor")
    ):
        return _factory(state, f"{home}.{name}", arguments, site)
    if home == "torch" and name in ("as_tensor", "from_numpy") and first:
        return state.each(first.value, lambda one: _as_tensor(state, one, arguments, site))
    if name == "is_tensor" and first:
        return instance_checks.is_instance(state, first.value, External("torch.Tensor"))
    if name == "is_grad_enabled":
        return FALSE if state.tracking is None else TRUE
    if name in ("is_scripting", "is_tracing", "is_compiling", "is_in_onnx_export"):
        return FALSE
    dotted = f"{home}.{name}".removeprefix("torch.")
    if dotted in SEVERAL_RESULTS and "out" not in arguments.keywords:
        return tensor_calls.decomposition(state, dotted, arguments, site)
    # The `solve` that torch itself once had gave a pair.
    if (home in _OPERATION_HOMES and name != "solve") or dotted in ALIASES:
        result = _operation(state, ALIASES.get(dotted, name), arguments, site)
        if result and (out := arguments.value(None, "out")):
            autodiff.write(state, out, site, "function", name)
            for target, _ in references(out):
                target.obj.rank = None  # It is resized to fit the result.
        return result
    if home == "torch.fft" and f"fft.{name}" in UNLISTED_DTYPES:
        return tensor_calls.unlisted_function(state, f"fft.{name}", arguments, site)
    return None


def _mode(state: State, name: str, arguments: Arguments) -> Value | None:
    flag = (
        truth.of(state, arguments.value(0, "mode") or TRUE)
        if "grad" in name or "inference" in name
        else None
    )
    if name == "no_grad":
        return statements.Mode(True, None)
    if name in ("enable_grad", "set_grad_enabled") and flag:
        return statements.Mode(True, flag[0])
    if name == "inference_mode" and flag:
        return statements.Mode(True, flag[1])
    if name == "autocast" and constant(arguments.value(None, "enabled")) is not False:
        return statements.Mode(
            autocast=promotion.dtype_named(arguments.find(1, "dtype")) or "float16"
        )
    return None


def _operation(state: State, name: str, arguments: Arguments, site: Site) -> Value | None:
    if name == "einsum":
        return tensor_calls.einsum(state, arguments, site)
    if name == "meshgrid":
        return _grids(state, arguments, site)
    if tensor_methods.is_write(name) and arguments.positional:
        autodiff.mark_tensor(arguments.value(0))
        return tensor_calls.in_place(state, name[:-1], arguments, site, "function", None)[0]
    if name in ("max", "min") and len(arguments.positional) == 2 and references(arguments.value(1)):
        second = references(arguments.value(1))
        name += "imum" if any(ref.obj.meta.graph_nodes for ref, _ in second) else ""
    if name not in OPERATIONS or (name == "where" and len(arguments.values()) == 1):
        if not name.islower() or not any(references(value) for value in arguments.values()):
            return None
        result = tensor_calls.unlisted_function(state, name, arguments, site)
        return may_hand_back(state, result, arguments.values()) if name in MAY_GIVE_BACK else result
    if name == "pad":
        name = _PADDINGS.get(constant(arguments.value(2, "mode")), name)
    parameters = OPERATIONS[name].parameters
    if name.startswith("dropout") and (
        constant(arguments.value(2, "training")) is False or constant(arguments.value(1, "p")) == 0
    ):
        return arguments.value(0, "input")
    if "inplace" in parameters and (flag := arguments.find(parameters.index("inplace"), "inplace")):
        return layers.with_flag(state, name, arguments, flag, site, None)
    return tensor_calls.apply(state, name, arguments, site)


def _grids(state: State, arguments: Arguments, site: Site) -> Value | None:
    given = [argument.value for argument in arguments.positional]
    seq = sequences.contents(given[0]) if len(given) == 1 else TupleValue(tuple(given))
    if seq is None or seq.tail or arguments.more:
        return None
    grids = []
    for axis in seq.head:
        grid = autodiff.view(
            state,
            axis if type(axis) is Reference else state.fresh("tensor"),
            site,
            "meshgrid",
            "strided",
        )
        grid.obj.kind, grid.obj.expansion = "tensor", (site, None) if len(seq.head) > 1 else None
        grids.append(grid)
    return TupleValue(tuple(grids))


def _factory(state: State, name: str, arguments: Arguments, site: Site) -> Value:
    last, first = name.rpartition(".")[2], arguments.value(0)
    if not last.endswith("_like"):
        read_all(state, arguments.values(), site)
    result = state.fresh("tensor", site)
    obj = result.obj
    obj.made_by = name
    obj.rank = ranks.of_factory(last, arguments)
    given = [each.value for each in arguments.positional]
    if last == "tensor" or last.endswith("Tensor"):
        obj.cast_from = [ref.obj for ref, _ in reachable(state, given, into_objects=False)]
    if "dtype" in arguments.keywords or arguments.more_keywords or "out" in arguments.keywords:
        obj.dtype = promotion.dtype_named(arguments.find(None, "dtype"))
    elif last in ("tensor", "arange", "full") or last.endswith("_like"):
        deciding = given[1:2] if last == "full" else given if last == "arange" else given[:1]
        promotion.of(deciding).give_to(obj)
        if last == "tensor" and type(first) is Reference and first.obj.kind == "array":
            obj.inputs = (first.obj,)
    elif last == "normal" and any(map(references, arguments.values())):
        obj.categories = dtypes.FLOATS
    else:
        obj.dtype = dtypes.named(name) or (
            "int64" if last in ("randint", "randperm") else "float32"
        )
    if (
        last.endswith("Tensor")
        and type(first) is Reference
        and first.obj.kind in ("tensor", "array")
    ):
        may_hand_back(state, result, [first])  # It copies only to convert.
    if flag := arguments.value(None, "requires_grad"):
        obj.meta.need = NeedsGrad.NO if constant(flag) is False else NeedsGrad.UNKNOWN
        if constant(flag) is True:
            tensor_methods.set_requires_grad(state, result, flag, site)
    return result


def _as_tensor(state: State, value: Value, arguments: Arguments, site: Site) -> Value:
    if type(value) is not Reference or value.obj.kind == "number":
        return _factory(state, "torch.tensor", arguments, site)
    if value.obj.kind == "tensor" and len(arguments.values()) == 1:
        return value
    result = tensor_views.probable_copy(state, value, site)
    result.obj.kind, result.obj.certain = "tensor", True
    if dtype := arguments.find(1, "dtype"):
        promotion.exactly(promotion.dtype_named(dtype)).give_to(result.obj)
        result.obj.inputs, result.obj.cast_from = (), (value.obj,)
    if not value.obj.meta.graph_nodes:
        result.obj.meta.need = NeedsGrad.NO
    return result


def _wrapped(
    state: State, name: str, data: Argument | None, arguments: Arguments, site: Site
) -> Value:
    def wrap(value: Value) -> Value:
        if type(value) is Reference:
            value.obj.kind = "tensor" if value.obj.kind is None else value.obj.kind
            result = autodiff.detached(value, site, shares_version=True)
        else:
            result = state.fresh("tensor", site)
        result.obj.kind, result.obj.certain = "tensor", True
        result.obj.meta.is_state = name == "Parameter"
        if name == "Parameter" and result.obj.expansion:
            state.log.expanded_parameters.append((result.obj, state.when))
        flag = arguments.value(1, "requires_grad") or (TRUE if name == "Parameter" else FALSE)
        if constant(flag) is not False:
            result.obj.meta.need = NeedsGrad.UNKNOWN
            tensor_methods.set_requires_grad(state, result, flag, site)
        return result

    return state.each(data.value, wrap) if data else wrap(NONE)


def _initialised(state: State, target: Argument, name: str, site: Site) -> Value | None:
    if name.startswith(("_", "calculate")):
        return None
    tracking, state.tracking = state.tracking, None
    autodiff.mark_tensor(target.value)
    autodiff.write(state, target.value, site, "function", name.rstrip("_"))
    state.tracking = tracking
    return target.value


def _differentiate(state: State, name: str, arguments: Arguments, site: Site) -> Value:
    roots = arguments.value(0, "outputs") or arguments.value(None, "tensors") or NONE
    keeps = {
        k
        for k in ("retain_graph", "create_graph")
        if constant(arguments.value(None, k) or FALSE) not in (False, None)
    }
    start = state.when
    # `grad` runs only the nodes that lead to its inputs, which we do not work out.
    state.when |= DOUBTFUL if name == "grad" else ALWAYS
    autodiff.backward(state, roots, site, bool(keeps))
    state.when = start
    gradient = state.fresh("tensor", site)
    if "create_graph" in keeps:
        gradient.obj.meta = autodiff.computed(
            state, reachable(state, [roots], False), site, NeedsGrad.LIKELY
        )
        gradient.obj.meta.from_layer = True
    return TupleValue(tail=[(gradient, ALWAYS)])
