"""Methods and attributes of something that is, or may be, a tensor."""

from __future__ import annotations

import ast

from autofix.analysis.flow import autodiff, tensor_calls, tensor_views
from autofix.analysis.flow.conditions import ALWAYS
from autofix.analysis.flow.reading import held_by, read
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import (
    NONE,
    Argument,
    Arguments,
    Base,
    Const,
    Need,
    Row,
    Thing,
    Value,
    constant,
    new_list,
    options,
    things,
)
from autofix.analysis.module import Site
from autofix.analysis.tensors import dtypes
from autofix.analysis.tensors.operations import (
    NEW_METHODS,
    NOT_WRITES,
    OPERATIONS,
    OTHER_WRITES,
    OUT_OF_PLACE_TWINS,
    SHARED_WITH_NUMPY,
)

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
    "add sort normalize pad select log glu gelu cross outer det logit".split()
)


def is_write(name: str) -> bool:
    return name[-1] == "_" and name[0] != "_" and name not in NOT_WRITES


def is_known_write(name: str) -> bool:
    """Whether the name alone shows that the receiver is a tensor."""
    return name[:-1] in OPERATIONS or name[:-1] in OTHER_WRITES


def attribute(run: Run, thing: Thing, name: str, site: Site) -> Value | None:
    """None for an attribute that says nothing about tensors."""
    core = thing.core
    if name == "shape":
        return _shape(run, thing)
    if name == "dtype":
        found = run.fresh("dtype", site)
        found.core.dtype = core.dtype
        return found
    if name in ("ndim", "device", "is_cuda", "requires_grad"):
        return run.memo.setdefault(
            (core, name), run.number() if name == "ndim" else run.fresh("other")
        )
    if name in _TRANSPOSES and core.kind:
        return tensor_views.make(run, OPERATIONS[_TRANSPOSES[name]], thing, Arguments(), site)
    if name == "data" and (
        core.kind == "tensor" or core.base.leaf or core.base.need > Need.UNKNOWN
    ):
        result = autodiff.detached(thing, site, shares_version=False)
        result.core.kind = "tensor"
        return result
    if name == "grad" and core.kind != "array":
        if core.base.need == Need.UNKNOWN and not core.base.steps:
            core.kind, core.base.need, core.base.leaf = "tensor", Need.LIKELY, site
        gradient = run.fresh("tensor", site)
        gradient.core.certain = False
        return run.memo.setdefault((core, name), gradient)
    return None


def _shape(run: Run, thing: Thing) -> Value:
    return run.memo.setdefault((thing.core, "shape"), Row(tail=[(run.number("int64"), ALWAYS)]))


def set_requires_grad(run: Run, thing: Thing, flag: Value | None, site: Site) -> None:
    wanted = True if flag is None else constant(flag)
    base = thing.core.base
    # After a write, an edit would leave the other references without the flag.
    base.memory.is_lost |= bool(base.memory.writes) and wanted is True
    others = [weight.core.base for weight in base.stands_for(True)] if base.stands_for else []
    for each in (base, *others):
        if wanted is True:
            if each.need < Need.LIKELY or each.leaf:
                each.leaf = each.leaf or site
            each.need = Need.YES
        elif wanted is False and not _is_conditional(run):
            each.need = Need.NO
        elif wanted is False and each.leaf and run.when:
            each.frozen_when = (*each.frozen_when, run.when)
        else:
            _may_be_frozen(each)


def _is_conditional(run: Run) -> bool:
    statement = run.frame.statement
    return statement is None or any(
        isinstance(outer, ast.If) and not _is_main_guard(outer)
        for outer in run.frame.module.ancestors(statement)
    )


def _is_main_guard(branch: ast.If) -> bool:
    return getattr(getattr(branch.test, "left", None), "id", None) == "__name__"


def _may_be_frozen(base: Base) -> None:
    """What it feeds may still be trained, but a write to it may well be allowed."""
    base.leaf = None
    base.need = max(base.need, Need.UNKNOWN)


def call(run: Run, receiver: Argument, name: str, arguments: Arguments, site: Site) -> Value | None:
    """The receiver holds a Thing. None for a method that says nothing about tensors."""
    thing = receiver.value
    assert type(thing) is Thing
    core = thing.core
    if name in OPERATIONS and _can_be_operation(thing, name, arguments):
        is_torch = (
            core.kind == "tensor" or name not in SHARED_WITH_NUMPY or _shows_torch(name, arguments)
        )
        if name == "where":
            condition, rest = arguments.positional[:1], arguments.without_first().after(receiver)
            return tensor_calls.apply(
                run, name, rest.after(condition[0]) if condition else rest, site
            )
        return tensor_calls.apply(run, name, arguments.after(receiver), site, is_torch)
    if core.kind == "array":
        return _array_method(run, thing, name, arguments, site)
    if name in dtypes.CASTS or name in ("to", "type", "type_as", "cuda", "cpu"):
        return _converted(run, thing, name, arguments, site)
    if name == "backward":
        retains = any(
            constant(arguments.value(None, k) or NONE) not in (None, False)
            for k in ("retain_graph", "create_graph", "retain_variables")
        )
        autodiff.backward(run, thing, site, retains or len(arguments.positional) > 1)
        return NONE
    if name == "requires_grad_":
        set_requires_grad(run, thing, arguments.value(0, "requires_grad"), site)
        return thing
    if name == "detach_":
        core.base.need, core.base.steps = Need.NO, ()
        return thing
    if name in ("item", "tolist"):
        read(run, thing, ALWAYS, site)
        items = new_list(Row(tail=[(run.fresh("other"), ALWAYS)]))
        return run.number(core.dtype) if name == "item" else items
    found = _only_on_tensors(run, thing, name, arguments, site)
    if found is not None:
        core.kind = "tensor"
    return found


def _can_be_operation(thing: Thing, name: str, arguments: Arguments) -> bool:
    if thing.core.kind == "tensor":
        return True
    if name.startswith(_NOT_METHODS) or name.endswith(("_norm", "_loss")) or name in _COMMON_WORDS:
        return False
    if name == "split":
        first = arguments.value(0, "split_size")
        return first is not None and not any(_is_text(option) for option, _ in options(first))
    # On something unknown, `x.relu(y)` and `x.norm(y)` call a layer that is stored under that name.
    takes_tensor = any(things(a.value) for a in arguments.positional[:1])
    second = OPERATIONS[name].parameters[1:2]
    is_unary = second in ((), ("inplace",), ("p",), ("dim",)) and OPERATIONS[name].result in (
        "copy",
        "dropped",
    )
    return not (
        takes_tensor and is_unary and name not in ("repeat", "tile") and not thing.core.base.steps
    )


def _is_text(value: Value) -> bool:
    if type(value) is Const:
        return not isinstance(value.value, int)
    return type(value) is Thing and value.core.kind == "str"


def _shows_torch(name: str, arguments: Arguments) -> bool:
    if not arguments.keywords.keys().isdisjoint(("dim", "dim0", "keepdim")):
        return True
    first = arguments.value(0)
    if name == "split":
        return first is not None and not things(first)
    return name in ("view", "expand") and (
        len(arguments.positional) > 1 or constant(first) == -1 or arguments.more is not None
    )


def _only_on_tensors(
    run: Run, thing: Thing, name: str, arguments: Arguments, site: Site
) -> Value | None:
    if name == "size" and (arguments.positional or arguments.keywords):
        return run.memo.setdefault(
            (thing.core, name, constant(arguments.value(0, "dim"))), run.number("int64")
        )
    if name == "size":
        return _shape(run, thing)
    if name in _COUNTS:
        return run.memo.setdefault((thing.core, name), run.number("int64"))
    if name == "contiguous":
        thing.core.kind = "tensor"
        return tensor_views.contiguous(run, thing, site)
    if name == "numpy":
        result = autodiff.detached(thing, site, shares_version=False)
        result.core.kind, result.core.certain = "array", True
        return result
    if name in NEW_METHODS and (name != "new" or thing.core.kind):
        result = run.fresh("tensor", site)
        explicit = arguments.find(None, "dtype")
        result.core.dtype = tensor_calls.dtype_named(explicit) if explicit else thing.core.dtype
        if constant(arguments.value(None, "requires_grad")) is True:
            set_requires_grad(run, result, None, site)
        return result
    if name in NOT_WRITES:
        if name in ("t_", "transpose_"):
            thing.core.layout = "strided"
        elif name == "set_":
            run.escaped += [thing, *arguments.values()]
        thing.core.is_scalar = False
        return thing
    if name == "retain_grad":
        run.escaped.append(thing)  # A copy would not keep its gradient.
    if name == "register_hook":
        run.escaped += [held for hook in arguments.values() for held in held_by(run, hook)]
    if name in ("register_hook", "retain_grad", "is_contiguous", "is_floating_point", "stride"):
        return run.fresh("other")
    return None


def _converted(run: Run, thing: Thing, name: str, arguments: Arguments, site: Site) -> Value:
    if name in ("cuda", "cpu"):
        return tensor_views.moved(run, thing, site, to_gpu=name == "cuda")
    if name in dtypes.CASTS:
        if name not in ("float", "double", "half", "bfloat16"):
            thing.core.kind = "tensor"
        return tensor_views.cast(run, thing, dtypes.CASTS[name], site)
    given = [*arguments.positional, *arguments.keywords.values()]
    if not given:
        return run.fresh("str")
    if constant(arguments.value(None, "copy")) is True:
        return tensor_calls.apply(run, "clone", Arguments([Argument(thing)]), site)
    for argument in given:
        value = argument.value
        if dtype := tensor_calls.dtype_named(argument):
            return tensor_views.cast(run, thing, dtype, site)
        if type(value) is Thing and value.core.kind in ("dtype", "tensor"):
            return tensor_views.cast(run, thing, value.core.dtype, site, like=value.core)
    hint = given[0].site.text.lower() if given[0].site else ""
    if name != "to" or "dtype" in arguments.keywords or "type" in hint:
        return tensor_views.cast(run, thing, None, site, like=thing.core)
    result = tensor_views.moved(run, thing, site, str(constant(given[0].value)).startswith("cuda"))
    if things(given[0].value) and "dev" not in hint:
        # The argument may be a dtype or a tensor as well as a device.
        result = autodiff.view(run, result, site, "to") if thing.core.dtype else result
        result.core.restriction, result.core.dtype = thing.core.restriction, None
    return result


def _array_method(run: Run, thing: Thing, name: str, arguments: Arguments, site: Site) -> Value:
    read(run, thing, ALWAYS, site)
    if name in ("item", "tolist", "tobytes", "tostring"):
        return run.number() if name == "item" else run.fresh("other")
    result = run.fresh("array", site)
    if name in ("copy", "astype"):
        named = tensor_calls.dtype_named(arguments.find(0, "dtype"))
        result.core.dtype = thing.core.dtype if name == "copy" else named
    return result


def write_method(
    run: Run, receiver: Argument, name: str, arguments: Arguments, site: Site
) -> Value:
    autodiff.mark_tensor(receiver.value)
    operation = name[:-1]
    cut = run.cut("method", site) if operation in OUT_OF_PLACE_TWINS else None
    return tensor_calls.in_place(run, operation, arguments.after(receiver), site, "method", cut)[0]
