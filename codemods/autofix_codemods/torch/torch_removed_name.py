"""torch has dropped private and old names that much code imports, above all `torch._six`.

Each becomes what it stood for: `string_classes` still covers `bytes`, and `zero_gradients` is
defined in the file that imported it. An import that nothing uses is removed.

Example:
    - from torch._six import container_abcs, inf
    + from math import inf
    + import collections.abc as container_abcs

Safety:
    Safe. A name without an exact successor is reported, with what to use instead.
"""

import ast

from autofix.codemod import (
    Code,
    Definition,
    Edit,
    Facts,
    Row,
    Symbol,
    called,
    dropped,
    inline,
    moved,
    removed_names,
    replace_statement,
    within,
)

ZERO_GRADIENTS = Definition(
    "_zero_gradients",
    '''def _zero_gradients(x):
    """Zeroes the gradient of a tensor, or of each tensor in a collection."""
    if torch.is_tensor(x):
        if x.grad is not None:
            x.grad.detach_().zero_()
    elif hasattr(x, "__iter__"):
        for item in x:
            _zero_gradients(item)''',
    ["torch"],
)
RAISE_FROM = Definition(
    "_raise_from",
    '''def _raise_from(value, from_value):
    """Raises `value`, with `from_value` as its cause."""
    raise value from from_value''',
)
WITH_METACLASS = Definition(
    "_with_metaclass",
    '''def _with_metaclass(meta, *bases):
    """A base that gives a class these bases and this metaclass, and is itself left out."""

    class Placeholder(type):
        def __new__(cls, name, _, namespace):
            return meta(name, bases, namespace)

    return type.__new__(Placeholder, "Placeholder", (), {})''',
)
BIND_METHOD = Definition(
    "_bind_method",
    '''def _bind_method(fn, obj, obj_type):
    """`fn` as a method of `obj`."""
    return types.MethodType(fn, obj)''',
    ["types"],
)
FUNCTION_FROM_TYPE = Definition(
    "_get_function_from_type",
    '''def _get_function_from_type(cls, name):
    """The function behind a method, or None."""
    return getattr(cls, name, None)''',
)
ISTUPLE = Definition(
    "_istuple",
    '''def _istuple(obj):
    """Whether `obj` is a tuple, as the results of torch's operators are."""
    return isinstance(obj, tuple)''',
)
TEXT_TYPES = Code("($str, $bytes)", str=Symbol("builtins.str"), bytes=Symbol("builtins.bytes"))
ABC = Symbol("collections.abc", home="collections.abc")
LOADER = "torch.utils.data.dataloader"


def _python_is(test: str) -> Code:
    """Writes a test and not a constant, so that the branches for Python 2 still show as dead."""
    return Code(f"$version{test}", version=Symbol("sys.version_info"))


def _raise_statement(use: ast.expr, facts: Facts) -> Edit | None:
    call = called(use, facts)
    if call and isinstance(statement := facts.parent(call), ast.Expr) and len(call.args) == 2:
        error, cause = call.args
        return replace_statement(statement, Code("raise $a from $b", a=error, b=cause))
    return None


SIX = [
    *dropped("torch 2.0", {"torch._six": "Use Python 3's own names."}, is_module=True),
    *moved("torch 2.0", {within("torch._six", "inf nan"): "math."}),
    *moved(
        "torch 1.9",
        {
            "torch._six.int_classes": "builtins.int",
            "torch._six.FileNotFoundError": "builtins.",
            "torch._six.imap": "builtins.map",
            "torch._six.exec_": "builtins.exec",
            "torch._six.StringIO": "io.",
            "torch._six.queue": "queue",
            "torch._six.builtins": "builtins",
        },
    ),
    Row("torch._six.container_abcs", "torch 1.9", ABC),
    Row("torch._six.string_classes", "torch 2.0", TEXT_TYPES),
    Row("torch._six.PY2", "torch 1.6", _python_is("[0] == 2")),
    Row("torch._six.PY3", "torch 1.9", _python_is("[0] == 3")),
    Row("torch._six.PY37", "torch 1.11", _python_is(" >= (3, 7)")),
    Row("torch._six.raise_from", "torch 1.9", RAISE_FROM, shortcut=_raise_statement),
    Row("torch._six.with_metaclass", "torch 2.0", WITH_METACLASS),
    Row("torch._six.bind_method", "torch 1.9", BIND_METHOD),
    Row(
        "torch._six.get_function_from_type",
        "torch 1.9",
        FUNCTION_FROM_TYPE,
        shortcut=inline("cls, name", "$get($cls, $name, None)", get=Symbol("builtins.getattr")),
    ),
    Row(
        "torch._six.istuple",
        "torch 1.9",
        ISTUPLE,
        shortcut=inline(
            "obj",
            "$test($obj, $kind)",
            test=Symbol("builtins.isinstance"),
            kind=Symbol("builtins.tuple"),
        ),
    ),
]

OTHERS = [
    Row("torch.autograd.gradcheck.zero_gradients", "torch 1.9", ZERO_GRADIENTS),
    Row("torch.optim.lr_scheduler.SAVE_STATE_WARNING", "torch 1.8", '""'),
    Row("torch.nn.modules.utils.container_abcs", "torch 1.9", ABC),
    Row(f"{LOADER}.string_classes", "torch 2.0", TEXT_TYPES),
    Row("torch.utils.data._utils.collate.string_classes", "torch 2.0", TEXT_TYPES),
    *moved(
        "torch 2.3",
        {"torch._utils._accumulate torch.utils.data.dataset._accumulate": "itertools.accumulate"},
    ),
    Row("torch.tensor", "torch 1.9", Symbol("torch.tensor"), is_hidden=True),
    *moved("torch 1.9", {"torch.tensor.Tensor": "torch.Tensor"}),
    *moved(
        "torch 1.11",
        {"torch.hub._download_url_to_file": "torch.hub.download_url_to_file"},
        needs="torch 1.3",
    ),
    *moved(
        "torch 1.1",
        {
            "torch.utils.model_zoo._download_url_to_file": "torch.hub.download_url_to_file",
            f"{LOADER}.pin_memory_batch": "torch.utils.data._utils.pin_memory.pin_memory",
        },
        needs="torch 1.3",
    ),
    *moved(
        "torch 1.1",
        {
            "torch.utils.model_zoo.HASH_REGEX": "torch.hub.",
            "torch.utils.model_zoo.urlparse": "urllib.parse.",
            f"{LOADER}.int_classes": "builtins.int",
        },
        needs="torch 1.1",
    ),
    *moved(
        "torch 1.10",
        {
            "torch.set_deterministic": "torch.use_deterministic_algorithms",
            "torch.is_deterministic": "torch.are_deterministic_algorithms_enabled",
        },
        needs="torch 1.8",
    ),
    *moved("torch 1.5", {"torch.nn._VF": "torch._VF"}, needs="torch 1.5", is_module=True),
    *moved("torch 1.7", {"torch._overrides": "torch.overrides"}, needs="torch 1.7", is_module=True),
    *dropped(
        "torch 1.0",
        {
            "torch.utils.ffi": "Port the extension to `torch.utils.cpp_extension`.",
            "torch.legacy": "Port the model to `torch.nn`.",
        },
        is_module=True,
    ),
    *dropped(
        "torch 1.0",
        {"torch.utils.serialization.load_lua": "Read the file with the package torchfile."},
    ),
    *dropped(
        "torch 1.3",
        {"torch._thnn torch.nn._functions.thnn": "Use `torch.nn.functional`."},
        is_module=True,
    ),
    *dropped(
        "torch 1.2",
        {
            within(LOADER, "_DataLoaderIter DataLoaderIter"): (
                "Call `iter(loader)`. A subclass has to be rewritten on "
                "`_SingleProcessDataLoaderIter` or `_MultiProcessingDataLoaderIter`."
            ),
            within(LOADER, "_use_shared_memory numpy_type_map _worker_loop"): (
                "Use `default_collate` and `torch.utils.data.get_worker_info`."
            ),
            within("torch._jit_internal", "weak_module weak_script weak_script_method"): (
                "Remove the decorator; TorchScript no longer needs it."
            ),
        },
    ),
    *dropped(
        "torch 1.9",
        {
            "torch.nn.modules.linear._LinearWithBias": (
                "It was `nn.Linear` with a bias, which dynamic quantization passed over. Use "
                "`nn.Linear`, or `NonDynamicallyQuantizableLinear`."
            )
        },
    ),
    *dropped("torch 2.13", {"torch.align_tensors": "Named tensors are gone; use `permute`."}),
]

ROWS = [*SIX, *OTHERS]
check = removed_names("torch-removed-name", group="torch", rows=ROWS, doc=__doc__)
