"""Methods and attributes of something that is, or may be, a tensor."""

from __future__ import annotations

import ast

from autofix.inference import autodiff, truth
from autofix.inference.conditions import ALWAYS, UNUSUAL
from autofix.inference.models import numpy_calls, promotion, ranks, tensor_calls, tensor_views
from autofix.inference.reading import held_by, read
from autofix.inference.state import State
from autofix.inference.tables import arrays, dtypes
from autofix.inference.tables.operations import (
    NEW_METHODS,
    NOT_WRITES,
    OPERATIONS,
    OTHER_WRITES,
    OUT_OF_PLACE_TWINS,
    RESHAPES_IN_PLACE,
    SEVERAL_RESULTS,
    SHARED_WITH_NUMPY,
)
from autofix.inference.values import (
    NONE,
    AbstractObject,
    Argument,
    Arguments,
    AutogradMeta,
    Const,
    NeedsGrad,
    Reference,
    TupleValue,
    Value,
    constant,
    new_list,
    options,
    references,
)
from autofix.semantic.module import Site

_COUNTS = frozenset({"dim", "ndimension", "numel", "nelement", "element_size", "get_device"})
_TRANSPOSES = {
    "T": "t",
    "H": "t",
    "mT": "transpose",
    "mH": "transpose",
    "real": "select",
    "imag": "select",
}
_NOT_METHODS = (
    *("cat", "stack", "linear", "embedding", "dropout", "interpolate", "concat", "bilinear"),
    *("cosine", "pairwise", "gumbel", "reflection", "replication"),
)
_COMMON_WORDS = frozenset(
    """add sort normalize pad select log glu gelu cross outer det logit median mode dist solve
    cholesky hypot fmax fmin nan_to_num nanmedian tensordot eigvalsh svdvals""".split()
)


def is_write(name: str) -> bool:
    return name[-1] == "_" and name[0] != "_" and name not in NOT_WRITES


def is_known_write(name: str) -> bool:
    """Whether the name alone shows that the receiver is a tensor."""
    return name[:-1] in OPERATIONS or name[:-1] in OTHER_WRITES


def attribute(state: State, ref: Reference, name: str, site: Site) -> Value | None:
    """None for an attribute that says nothing about tensors."""
    obj = ref.obj
    if name == "shape":
        return _shape(state, ref)
    if name == "dtype":
        found = state.fresh("dtype", site)
        found.obj.dtype = obj.dtype
        return found
    if name == "ndim" or (name == "size" and obj.kind == "array" and obj.certain):
        return state.memo.setdefault((obj, name), natural(state))
    if name == "requires_grad" and obj.meta.need >= NeedsGrad.LIKELY:
        if (obj, name) not in state.memo:
            # Where the flag is off, nothing that was assumed about its gradient holds.
            flag = state.memo[obj, name] = state.fresh("other")
            on, off = state.conditions.named(flag.obj)
            flag.obj.truth = on, off | UNUSUAL
        return state.memo[obj, name]
    if name in ("device", "is_cuda", "requires_grad"):
        return state.memo.setdefault((obj, name), state.fresh("other"))
    if name in _TRANSPOSES and obj.kind:
        view = tensor_views.make(state, OPERATIONS[_TRANSPOSES[name]], ref, Arguments(), site)
        if name in ("real", "imag") and type(view) is Reference:
            promotion.of([ref], "real").give_to(tensor_views.ranked(view, obj.rank).obj)
        return view
    if name == "data" and (
        obj.kind == "tensor" or obj.meta.leaf or obj.meta.need > NeedsGrad.UNKNOWN
    ):
        result = autodiff.detached(ref, site, shares_version=False)
        result.obj.kind = "tensor"
        return result
    if name == "grad" and obj.kind != "array":
        if obj.meta.need == NeedsGrad.UNKNOWN and not obj.meta.graph_nodes:
            obj.kind, obj.meta.need, obj.meta.leaf = "tensor", NeedsGrad.LIKELY, site
        gradient = state.fresh("tensor", site)
        gradient.obj.certain = False
        return state.memo.setdefault((obj, name), gradient)
    return None


def _shape(state: State, ref: Reference) -> Value:
    rank = ref.obj.rank
    if (key := (ref.obj, "shape", rank)) not in state.memo:
        sizes = tuple(natural(state) for _ in range(rank or 0))
        state.memo[key] = TupleValue(sizes, [(natural(state), ALWAYS)] if rank is None else ())
    return state.memo[key]


def natural(state: State) -> Reference:
    """A size or a count."""
    number = state.number("int64")
    number.obj.is_natural = True
    return number


def note_store(obj: AbstractObject, name: str, value: Value) -> None:
    """Assigning to some attributes changes a tensor or an array itself.

    An object has one description for all times, so it keeps what holds before and after.
    """
    if name in ("shape", "dtype") or (name == "data" and ranks.of(value) != obj.rank):
        obj.rank, obj.sizes = None, ()
    if name in ("data", "dtype") and obj.dtype_categories != dtypes.ANY:
        new = promotion.of([value]) if name == "data" else promotion.Element()
        promotion.either([promotion.Element(obj.dtype, obj.dtype_categories), new]).give_to(obj)


def set_requires_grad(state: State, ref: Reference, flag: Value | None, site: Site) -> None:
    wanted = True if flag is None else constant(flag)
    meta = ref.obj.meta
    # After a write, an edit would leave the other references without the flag.
    meta.storage.is_lost |= bool(meta.storage.writes) and wanted is True
    when, is_conditional = state.when, wanted is False and _is_conditional(state)

    def set_flag(weight: Reference) -> None:
        each = weight.obj.meta
        if wanted is True:
            if each.need < NeedsGrad.LIKELY or each.leaf:
                each.leaf = each.leaf or site
            each.need = NeedsGrad.YES
        elif wanted is False and not is_conditional:
            each.need = NeedsGrad.NO
        elif wanted is False and each.leaf and when:
            each.frozen_when = (*each.frozen_when, when)
        else:
            _may_be_frozen(each)

    set_flag(ref)
    if meta.stands_for:
        meta.stands_for(set_flag)


def _is_conditional(state: State) -> bool:
    statement = state.frame.statement
    return statement is None or any(
        isinstance(outer, ast.If) and not _is_main_guard(outer)
        for outer in state.frame.module.ancestors(statement)
    )


def _is_main_guard(branch: ast.If) -> bool:
    return getattr(getattr(branch.test, "left", None), "id", None) == "__name__"


def _may_be_frozen(meta: AutogradMeta) -> None:
    """What it feeds may still be trained, but a write to it may well be allowed."""
    meta.leaf = None
    meta.need = max(meta.need, NeedsGrad.UNKNOWN)


def call(
    state: State, receiver: Argument, name: str, arguments: Arguments, site: Site
) -> Value | None:
    """The receiver holds a Reference. None for a method that says nothing about tensors."""
    ref = receiver.value
    assert type(ref) is Reference
    obj = ref.obj
    if name == "item":
        read(state, ref, ALWAYS, site)
        number = state.number()
        promotion.as_number(promotion.of([ref])).give_to(number.obj)
        number.obj.cast_from = (obj,)
        return number
    if name == "nonzero" and obj.kind == "array" and obj.certain:
        return numpy_calls.call(state, "numpy.nonzero", arguments.after(receiver), site)
    if name in arrays.METHODS and (obj.kind == "array" or (obj.kind is None and name == "astype")):
        return numpy_calls.method(state, ref, name, arguments, site)
    if name in OPERATIONS and _can_be_operation(ref, name, arguments):
        is_torch = (
            obj.kind == "tensor" or name not in SHARED_WITH_NUMPY or _shows_torch(name, arguments)
        )
        if name == "where":
            condition, rest = arguments.positional[:1], arguments.without_first().after(receiver)
            return tensor_calls.apply(
                state, name, rest.after(condition[0]) if condition else rest, site
            )
        return tensor_calls.apply(state, name, arguments.after(receiver), site, is_torch)
    if obj.kind == "array":
        if name == "resize":
            obj.rank, obj.sizes = None, ()
        return numpy_calls.method(state, ref, name, arguments, site)
    if name in dtypes.CASTS or name in ("to", "type", "type_as", "cuda", "cpu"):
        return _converted(state, ref, name, arguments, site)
    if name == "backward":
        retains = any(
            constant(arguments.value(None, k) or NONE) not in (None, False)
            for k in ("retain_graph", "create_graph", "retain_variables")
        )
        given = arguments.value(0)
        is_loss = any(each.obj.meta.graph_nodes for each, _ in references(given))
        # An accelerator or an engine takes the loss as its argument.
        loss = given if given and is_loss and not (obj.kind or obj.meta.graph_nodes) else ref
        autodiff.backward(state, loss, site, retains or len(arguments.positional) > 1)
        return NONE
    if name == "requires_grad_":
        set_requires_grad(state, ref, arguments.value(0, "requires_grad"), site)
        return ref
    if name == "detach_":
        obj.meta.need, obj.meta.graph_nodes = NeedsGrad.NO, ()
        return ref
    if name == "tolist":
        read(state, ref, ALWAYS, site)
        return new_list(TupleValue(tail=[(state.fresh("other"), ALWAYS)]))
    if name in SEVERAL_RESULTS and obj.kind == "tensor":
        return tensor_calls.decomposition(state, name, arguments.after(receiver), site)
    if name in ("angle", "stft", "istft") and obj.kind == "tensor":
        return tensor_calls.unlisted_function(state, name, arguments.after(receiver), site)
    found = _only_on_tensors(state, ref, name, arguments, site)
    if found is not None:
        obj.kind = "tensor"
    return found


def _can_be_operation(ref: Reference, name: str, arguments: Arguments) -> bool:
    if ref.obj.kind == "tensor":
        return name != "solve"
    if name.startswith(_NOT_METHODS) or name.endswith(("_norm", "_loss")) or name in _COMMON_WORDS:
        return False
    if name == "split":
        first = arguments.value(0, "split_size")
        return first is not None and not any(_is_text(option) for option, _ in options(first))
    # On something unknown, `x.relu(y)` and `x.norm(y)` call a layer that is stored under that name.
    takes_tensor = any(references(a.value) for a in arguments.positional[:1])
    second = OPERATIONS[name].parameters[1:2]
    is_unary = second in ((), ("inplace",), ("p",), ("dim",)) and OPERATIONS[name].result in (
        "copy",
        "dropped",
    )
    return not (
        takes_tensor
        and is_unary
        and name not in ("repeat", "tile")
        and not ref.obj.meta.graph_nodes
    )


def _is_text(value: Value) -> bool:
    if type(value) is Const:
        return not isinstance(value.value, int)
    return type(value) is Reference and value.obj.kind == "str"


def _shows_torch(name: str, arguments: Arguments) -> bool:
    if not arguments.keywords.keys().isdisjoint(("dim", "dim0", "keepdim")):
        return True
    first = arguments.value(0)
    if name == "split":
        return first is not None and not references(first)
    return name in ("view", "expand") and (
        len(arguments.positional) > 1 or constant(first) == -1 or arguments.more is not None
    )


def _only_on_tensors(
    state: State, ref: Reference, name: str, arguments: Arguments, site: Site
) -> Value | None:
    if name == "size" and (arguments.positional or arguments.keywords):
        return state.memo.setdefault(
            (ref.obj, name, constant(arguments.value(0, "dim"))), natural(state)
        )
    if name == "size":
        return _shape(state, ref)
    if name in _COUNTS:
        count = state.number("int64") if name == "get_device" else natural(state)
        return state.memo.setdefault((ref.obj, name), count)
    if name == "contiguous":
        ref.obj.kind = "tensor"
        return tensor_views.contiguous(state, ref, site)
    if name == "numpy":
        result = autodiff.detached(ref, site, shares_version=False)
        result.obj.kind, result.obj.certain = "array", True
        return result
    if name in NEW_METHODS and (name != "new" or ref.obj.kind):
        result = state.fresh("tensor", site)
        explicit = arguments.find(None, "dtype")
        element = (
            promotion.exactly(promotion.dtype_named(explicit)) if explicit else promotion.of([ref])
        )
        element.give_to(result.obj)
        result.obj.rank = ranks.of_factory(name.removeprefix("new_"), arguments)
        if constant(arguments.value(None, "requires_grad")) is True:
            set_requires_grad(state, result, None, site)
        return result
    if name in NOT_WRITES:
        is_spoilt = ref.obj.meta.saves and not (ref.obj.expansion or ref.obj.meta.leaf)
        if name in RESHAPES_IN_PLACE and is_spoilt:
            autodiff.write(state, ref, site, "method", name[:-1])
        if name in ("t_", "transpose_"):
            ref.obj.layout = "strided"
        elif name == "set_":
            state.escaped += [ref, *arguments.values()]
        if name.startswith(("squeeze", "unsqueeze", "resize", "set", "as_strided")):
            ref.obj.rank = None
        return ref
    if name == "retain_grad":
        state.escaped.append(ref)  # A copy would not keep its gradient.
    if name == "register_hook":
        state.escaped += [held for hook in arguments.values() for held in held_by(state, hook)]
    if name in ("register_hook", "retain_grad", "is_contiguous", "is_floating_point", "stride"):
        return state.fresh("other")
    return None


def _changes_device(state: State, ref: Reference, name: str, target: Value | None) -> bool:
    """Whether a test on the way, such as `not x.is_cuda`, shows that a move has to copy."""
    if name not in ("to", "cuda", "cpu"):
        return False
    device, is_cuda = (state.memo.get((ref.obj, key)) for key in ("device", "is_cuda"))
    if device and target and truth.differs(state, device, target):
        return True
    if is_cuda is None:
        return False
    on_gpu = truth.of(state, is_cuda)
    if name == "cpu":
        return truth.is_shown(state, on_gpu)
    to_gpu = name == "cuda" or (target is not None and truth.differs(state, target, Const("cpu")))
    return to_gpu and truth.is_shown(state, on_gpu[::-1])


def _converted(state: State, ref: Reference, name: str, arguments: Arguments, site: Site) -> Value:
    if len(arguments.values()) < 2 and _changes_device(state, ref, name, arguments.value(0)):
        return tensor_views.probable_copy(state, ref, site)
    if name in ("cuda", "cpu"):
        return tensor_views.moved(state, ref, site, to_gpu=name == "cuda")
    if name in dtypes.CASTS:
        if name not in ("float", "double", "half", "bfloat16"):
            ref.obj.kind = "tensor"
        return tensor_views.cast(state, ref, dtypes.CASTS[name], site)
    given = [*arguments.positional, *arguments.keywords.values()]
    if not given:
        return state.fresh("str")
    if constant(arguments.value(None, "copy")) is True:
        return tensor_calls.apply(state, "clone", Arguments([Argument(ref)]), site)
    for argument in given:
        value = argument.value
        if dtype := promotion.dtype_named(argument):
            return tensor_views.cast(state, ref, dtype, site)
        if type(value) is Reference and value.obj.kind in ("dtype", "tensor"):
            return tensor_views.cast(state, ref, value.obj.dtype, site, like=value.obj)
    hint = given[0].site.text.lower() if given[0].site else ""
    if name != "to" or "dtype" in arguments.keywords or "type" in hint:
        other = given[0].value
        like = other.obj if name == "type_as" and type(other) is Reference else None
        return tensor_views.cast(state, ref, None, site, like)
    result = tensor_views.moved(state, ref, site, str(constant(given[0].value)).startswith("cuda"))
    if references(given[0].value) and "dev" not in hint:
        # The argument may be a dtype or a tensor as well as a device.
        if ref.obj.dtype_categories != dtypes.ANY:
            result = tensor_views.ranked(autodiff.view(state, result, site, "to"), ref.obj.rank)
            promotion.Element().give_to(result.obj)
        result.obj.restriction = ref.obj.restriction
    return result


def write_method(
    state: State, receiver: Argument, name: str, arguments: Arguments, site: Site
) -> Value:
    autodiff.mark_tensor(receiver.value)
    operation = name[:-1]
    point = state.copy_point("method", site) if operation in OUT_OF_PLACE_TWINS else None
    return tensor_calls.in_place(
        state, operation, arguments.after(receiver), site, "method", point
    )[0]
