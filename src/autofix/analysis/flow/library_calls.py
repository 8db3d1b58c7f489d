"""Calls to torch, NumPy, einops and the few other libraries that matter to tensors."""

from __future__ import annotations

from autofix.analysis.flow import (
    autodiff,
    builtin_calls,
    calls,
    instance_checks,
    layers,
    sequences,
    statements,
    tensor_calls,
    tensor_methods,
    tensor_views,
    truth,
    unknown_calls,
)
from autofix.analysis.flow.conditions import ALWAYS, DOUBTFUL
from autofix.analysis.flow.reading import may_hand_back, reachable, read_all
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    FALSE,
    NONE,
    TRUE,
    Argument,
    Arguments,
    Const,
    External,
    Instance,
    Layer,
    Need,
    Row,
    Thing,
    Value,
    constant,
    things,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors import dtypes
from autofix.analysis.tensors.operations import FACTORIES, MAY_GIVE_BACK, OPERATIONS

_OPERATION_HOMES = frozenset({"torch", "torch.nn.functional", "torch.Tensor", "torch.special"})
_GIVE_BACK_THEIR_FIRST = frozenset(
    """DataParallel DistributedDataParallel weight_norm spectral_norm script compile tqdm
    convert_sync_batchnorm track checkpoint_wrapper""".split()
)
# What makes float64 by default, and how many arguments come before a dtype.
_NUMPY_DOUBLES = {
    **{f"numpy.{name}": 1 for name in ("zeros", "ones", "empty", "identity")},
    **{f"numpy.{name}": 3 for name in ("eye", "linspace")},
    **{f"numpy.random.{name}": 32 for name in ("rand", "randn", "random", "normal", "uniform")},
}
_NUMPY_VIEWS = frozenset(
    """ascontiguousarray atleast_1d atleast_2d atleast_3d broadcast_to diagonal expand_dims flip
    fliplr flipud moveaxis ravel reshape rollaxis rot90 split squeeze swapaxes transpose""".split()
)
_PADDINGS: dict[object, str] = {"reflect": "reflection_pad", "replicate": "replication_pad"}
_OPTIMIZERS = ("Adam", "AdamW", "SGD", "Adafactor", "LAMB")


def call(run: Run, name: str, arguments: Arguments, site: Site) -> Value:
    home, _, last = name.rpartition(".")
    package = name.partition(".")[0]
    first = arguments.value(0)
    if name in builtin_calls.HANDLERS:
        return builtin_calls.HANDLERS[name](run, arguments, site)
    if last in _GIVE_BACK_THEIR_FIRST and first and package != "re" and package != "builtins":
        return first
    if last.endswith(_OPTIMIZERS) or (home == "torch.optim" and last[:1].isupper()):
        return Layer(layers.OPTIMIZER, site, arguments)
    found = None
    if package == "torch":
        found = _torch(run, home, last, arguments, site)
    elif package == "numpy":
        found = _numpy(run, name, arguments, site)
    elif package == "math":
        found = unknown_calls.result_of(run, arguments.values(), site, kind="number")
    elif home == "einops" and last in ("rearrange", "repeat") and first:
        pattern = constant(arguments.value(1, "pattern"))
        found = run.each(first, lambda one: _einops(run, one, pattern, site, last == "repeat"))
    elif name in ("einops.reduce", "einops.einsum"):
        found = tensor_calls.unlisted(run, arguments, site)
    elif name == "tqdm.trange":
        found = builtin_calls.HANDLERS["builtins.range"](run, Arguments(arguments.positional), site)
    return found or unknown_calls.function(run, name, arguments, site)


def _einops(run: Run, value: Value, pattern: object, site: Site, repeats: bool) -> Value:
    if type(value) is Thing:
        return tensor_views.rearranged(run, value, pattern, site, repeats)
    return unknown_calls.result_of(run, [value], site)


def _numpy(run: Run, name: str, arguments: Arguments, site: Site) -> Value:
    result = unknown_calls.result_of(run, arguments.values(), site, kind="array")
    result.core.made_by = name
    result.core.dtype = tensor_calls.dtype_named(arguments.find(None, "dtype"))
    if name in _NUMPY_DOUBLES and _takes_default_dtype(name, arguments):
        result.core.dtype = "float64"
    # Many of these give a scalar or a tuple as well.
    result.core.certain = False
    first = arguments.value(0)
    if name in ("numpy.asarray", "numpy.asanyarray") and type(first) is Thing:
        result.core.base.memory, result.parent = first.core.base.memory, first
    elif first and name.removeprefix("numpy.") in _NUMPY_VIEWS:
        may_hand_back(run, result, [first])
    return result


def _takes_default_dtype(name: str, arguments: Arguments) -> bool:
    may_be_positional = len(arguments.positional) > _NUMPY_DOUBLES[name] or arguments.more
    return not (may_be_positional or arguments.more_keywords or "dtype" in arguments.keywords)


def _torch(run: Run, home: str, name: str, arguments: Arguments, site: Site) -> Value | None:
    first = arguments.find(0, "data") or arguments.find(None, "tensor")
    if mode := _mode(run, name, arguments):
        return mode
    if name in ("Parameter", "Variable"):
        return _wrapped(run, name, first, arguments, site)
    if home in ("torch.nn", "torch.nn.modules") or home.startswith("torch.nn.modules."):
        return layers.build(run, name, arguments, site) if name[:1].isupper() else None
    if home == "torch.nn.init" and first:
        return _initialised(run, first, name, site)
    if name == "__init__" and first and type(first.value) is Instance:
        return layers.base_method(run, first.value, name, arguments.without_first(), site)
    if home == "torch.autograd" and name in ("backward", "grad"):
        return _differentiate(run, name, arguments, site)
    if name == "checkpoint" and first:
        rest = arguments.without_first()
        rest.keywords = {k: v for k, v in rest.keywords.items() if k != "use_reentrant"}
        return calls.call(run, first.value, rest, site)
    if (home == "torch" and (name in FACTORIES or name.endswith("Tensor"))) or (
        home == "torch.cuda" and name.endswith("Tensor")
    ):
        return _factory(run, f"{home}.{name}", arguments, site)
    if home == "torch" and name in ("as_tensor", "from_numpy") and first:
        return _as_tensor(run, first.value, arguments, site)
    if name == "is_tensor" and first:
        return instance_checks.is_instance(run, first.value, External("torch.Tensor"))
    if name == "is_grad_enabled":
        return FALSE if run.tracking is None else TRUE
    if name in ("is_scripting", "is_tracing", "is_compiling", "is_in_onnx_export"):
        return FALSE
    if home in _OPERATION_HOMES or (home == "torch.linalg" and name in ("norm", "vector_norm")):
        return _operation(run, name, arguments, site)
    return None


def _mode(run: Run, name: str, arguments: Arguments) -> Value | None:
    flag = (
        truth.of(run, arguments.value(0, "mode") or TRUE)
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
            autocast=tensor_calls.dtype_named(arguments.find(1, "dtype")) or "float16"
        )
    return None


def _operation(run: Run, name: str, arguments: Arguments, site: Site) -> Value | None:
    if name == "einsum":
        return tensor_calls.einsum(run, arguments, site)
    if name == "meshgrid":
        return _grids(run, arguments, site)
    if tensor_methods.is_write(name) and arguments.positional:
        autodiff.mark_tensor(arguments.value(0))
        return tensor_calls.in_place(run, name[:-1], arguments, site, "function", None)[0]
    if name in ("max", "min") and len(arguments.positional) == 2 and things(arguments.value(1)):
        second = things(arguments.value(1))
        name += "imum" if any(thing.core.base.steps for thing, _ in second) else ""
    if name not in OPERATIONS or (name == "where" and len(arguments.values()) == 1):
        if not name.islower() or not any(things(value) for value in arguments.values()):
            return None
        result = tensor_calls.unlisted(run, arguments, site)
        result.core.made_by = f"torch.{name}"
        return may_hand_back(run, result, arguments.values()) if name in MAY_GIVE_BACK else result
    if name == "pad":
        name = _PADDINGS.get(constant(arguments.value(2, "mode")), name)
    parameters = OPERATIONS[name].parameters
    if name.startswith("dropout") and (
        constant(arguments.value(2, "training")) is False or constant(arguments.value(1, "p")) == 0
    ):
        return arguments.value(0, "input")
    if "inplace" in parameters and (flag := arguments.find(parameters.index("inplace"), "inplace")):
        return layers.with_flag(run, name, arguments, flag, site, None)
    return tensor_calls.apply(run, name, arguments, site)


def _grids(run: Run, arguments: Arguments, site: Site) -> Value | None:
    given = [argument.value for argument in arguments.positional]
    row = sequences.contents(given[0]) if len(given) == 1 else Row(tuple(given))
    if row is None or row.tail or arguments.more:
        return None
    grids = []
    for axis in row.head:
        grid = autodiff.view(
            run, axis if type(axis) is Thing else run.fresh("tensor"), site, "meshgrid", "strided"
        )
        grid.core.kind, grid.core.expansion = "tensor", (site, None) if len(row.head) > 1 else None
        grids.append(grid)
    return Row(tuple(grids))


def _factory(run: Run, name: str, arguments: Arguments, site: Site) -> Value:
    last, first = name.rpartition(".")[2], arguments.value(0)
    if not last.endswith("_like"):
        read_all(run, arguments.values(), site)
    result = run.fresh("tensor", site)
    core = result.core
    core.made_by = name
    if "dtype" in arguments.keywords or arguments.more_keywords or "out" in arguments.keywords:
        core.dtype = tensor_calls.dtype_named(arguments.find(None, "dtype"))
    elif last.endswith("_like"):
        core.dtype = first.core.dtype if type(first) is Thing else None
    elif last in ("tensor", "arange", "full"):
        given = [a.value for a in arguments.positional]
        core.dtype = _inferred(given[1:2] if last == "full" else given)
        core.is_scalar = last == "tensor" and type(first) is Const
        if last == "tensor" and type(first) is Thing and first.core.kind == "array":
            core.inputs = (first.core,)
    else:
        core.dtype = dtypes.named(name) or (
            "int64" if last in ("randint", "randperm") else "float32"
        )
    if last.endswith("Tensor") and type(first) is Thing and first.core.kind in ("tensor", "array"):
        may_hand_back(run, result, [first])  # It copies only to convert.
    if flag := arguments.value(None, "requires_grad"):
        core.base.need = Need.NO if constant(flag) is False else Need.UNKNOWN
        if constant(flag) is True:
            tensor_methods.set_requires_grad(run, result, flag, site)
    return result


def _inferred(values: list[Value]) -> str | None:
    """The dtype that torch gives to these Python numbers, or nested lists of them."""
    found: str | None = "bool" if values else None
    for value in values:
        row = sequences.contents(value)
        inner = (
            _inferred([*row.head, *(v for v, _ in row.tail)])
            if row
            else tensor_calls.number_dtype(value)
        )
        found = dtypes.promote(found, inner)
    return found


def _as_tensor(run: Run, value: Value, arguments: Arguments, site: Site) -> Value:
    if type(value) is not Thing or value.core.kind == "number":
        return _factory(run, "torch.tensor", arguments, site)
    if value.core.kind == "tensor" and not arguments.keywords:
        return value
    result = tensor_views.probable_copy(run, value, site)
    result.core.kind, result.core.certain = "tensor", True
    if "dtype" in arguments.keywords:
        result.core.dtype = tensor_calls.dtype_named(arguments.find(None, "dtype"))
    if not value.core.base.steps:
        result.core.base.need = Need.NO
    return result


def _wrapped(run: Run, name: str, data: Argument | None, arguments: Arguments, site: Site) -> Value:
    def wrap(value: Value) -> Value:
        if type(value) is Thing:
            value.core.kind = "tensor" if value.core.kind is None else value.core.kind
            result = autodiff.detached(value, site, shares_version=True)
        else:
            result = run.fresh("tensor", site)
        result.core.kind, result.core.certain = "tensor", True
        result.core.base.is_state = name == "Parameter"
        flag = arguments.value(1, "requires_grad") or (TRUE if name == "Parameter" else FALSE)
        if constant(flag) is not False:
            result.core.base.need = Need.UNKNOWN
            tensor_methods.set_requires_grad(run, result, flag, site)
        return result

    return run.each(data.value, wrap) if data else wrap(NONE)


def _initialised(run: Run, target: Argument, name: str, site: Site) -> Value | None:
    if name.startswith(("_", "calculate")):
        return None
    tracking, run.tracking = run.tracking, None
    autodiff.mark_tensor(target.value)
    autodiff.write(run, target.value, site, "function", name.rstrip("_"))
    run.tracking = tracking
    return target.value


def _differentiate(run: Run, name: str, arguments: Arguments, site: Site) -> Value:
    roots = arguments.value(0, "outputs") or arguments.value(None, "tensors") or NONE
    keeps = {
        k
        for k in ("retain_graph", "create_graph")
        if constant(arguments.value(None, k) or FALSE) not in (False, None)
    }
    start = run.when
    # `grad` runs only the nodes that lead to its inputs, which we do not work out.
    run.when |= DOUBTFUL if name == "grad" else ALWAYS
    autodiff.backward(run, roots, site, bool(keeps))
    run.when = start
    gradient = run.fresh("tensor", site)
    if "create_graph" in keeps:
        gradient.core.base = autodiff.computed(
            run, reachable(run, [roots], False), site, Need.LIKELY
        )
        gradient.core.base.from_layer = True
    return Row(tail=[(gradient, ALWAYS)])
