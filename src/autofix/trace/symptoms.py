"""Tables the errors in which each rule's faults end."""

from __future__ import annotations

import re
from functools import lru_cache

SAVED = r"modified by an in-?place operation"
_WHOLE = r"\[(?:torch\.(?:\w+\.)?|CPU|CUDA|MPS)(?:Long|Int|Bool|Byte)(?:Tensor|Type)"
_SAVED_FLOATS = rf"{SAVED}(?!: ?{_WHOLE})"
_NEEDS_INTEGERS = (
    r"used as indices must be|[Ee]xpected (?:dtype int|.{0,60}(?:index|indices).{0,60}(?:Long|int))"
    r"|result type Float can't be cast|only integer tensors|(?:expected scalar type|must be) Long"
    r"|Index put requires the source and destination dtypes match|indices must be integers"
    r"|Index tensor must have .{0,20}int"
)
_REMOVED = r"is now removed"

# The error is raised on the line of the fault.
_AT_THE_FAULT = {
    "expanded-write": r"more than one element of the written-to tensor",
    "function-output-write": r"view was created inside a custom Function",
    "leaf-write": r"leaf Variable that requires grad is being used in an in-place",
    "no-grad-view-write": r"view was created in no_grad mode",
    "overlapping-write": r"some elements of the input tensor and the written-to tensor",
    "split-output-write": r"function that returns multiple views|view was created in no_grad mode",
    "softmax-backward-dtype": r"softmax_backward_data\(\)",
    "adam-integer-beta": r"betas must be either both floats",
    "bool-subtraction": r"(?:Subtraction|Negation), the `?-`? operator",
    "conv-private-methods": r"_conv_forward|conv2d_forward|_output_padding",
    "istft-complex-input": r"istft requires a complex-valued",
    "legacy-function": r"Legacy autograd function",
    "mask-not-bool": r"only supports? bool(?:ean)? mask|expected BoolTensor|only bool and floating",
    "packed-lengths-device": r"'lengths' argument should be a 1D CPU",
    "sampler-base-argument": r"__init__\(\) takes exactly one argument",
    "scalar-indexing": r"invalid index of a 0-dim tensor|array is 0-dimensional",
    "scheduler-verbose": r"__init__\(\) takes from \d+ to \d+ positional",
    "stft-return-complex": r"stft requires the return_complex",
    "torch-eig": rf"{_REMOVED}\. `?torch\.linalg\.eig\b",
    "torch-fft": r"'module' object is not callable",
    "torch-linalg-renamed": rf"{_REMOVED}.{{0,80}}matrix_rank",
    "torch-load-pickle": r"Weights only load failed",
    "torch-lstsq": rf"{_REMOVED}\. `?torch\.lstsq",
    "torch-solve": rf"{_REMOVED}\. `?torch\.solve",
    "torch-symeig": rf"{_REMOVED}\. The default behavior has changed",
    "torch-version-assertion": r"AssertionError",
    "library-version-assertion": r"AssertionError",
    "view-of-strided-result": r"view size is not compatible",
    "async-keyword": r"SyntaxError: invalid syntax",
    "lone-starred-expression": r"(?:cannot|can't) use starred expression",
    "python2-syntax": r"SyntaxError|TabError",
    "python-removed-argument": r"invalid mode: '\w*U|cannot be interpreted as an integer",
    "random-sample-set": r"Population must be a sequence",
    "argparse-help-percent": r"badly formed help string",
    "bce-target-shape": r"different to the input size",
    "dataclass-mutable-default": r"mutable default .{0,200} is not allowed",
    "integer-state-average": r"result type Float can't be cast",
    "random-seed-type": r"only supported seed types",
    "numpy-array-as-scalar": r"only 0-dimensional arrays can be|setting an array element with a",
    "numpy-batched-solve": r"solve1?: Input operand 1 has a mismatch",
    "numpy-binary-fromstring": r"binary mode of fromstring",
    "numpy-copy-false": r"Unable to avoid copy",
    "numpy-float-count": r"cannot be interpreted as an integer",
    "numpy-generator-argument": r"arrays to stack must be passed as a|np\.sum\(generator\)",
    "numpy-integer-overflow": r"Python integer -?\d+ out of bounds",
    "numpy-list-index": r"only integers, slices",
    "numpy-load-pickle": r"allow_pickle",
    "numpy-ragged-array": r"inhomogeneous shape",
}
# The error comes later, on another line.
_LATER = {
    "saved-input-write": _SAVED_FLOATS,
    "saved-output-write": _SAVED_FLOATS,
    "step-before-backward": _SAVED_FLOATS,
    "saved-label-write": rf"{SAVED}(?!.{{0,80}}which is output \d+ of \w)",
    "shared-model-inputs": rf"{SAVED}(?!.{{0,80}}which is output \d+ of \w)",
    "split-output-write": r"its base or another view of its base has been modified",
    "integer-division": _NEEDS_INTEGERS,
    "clamp-float-bound": _NEEDS_INTEGERS,
    "python2-division": r"cannot be interpreted as an integer|indices must be integers|\bints?\b"
    r".{0,60}\bfloat\b",
    "byte-mask-inversion": r"only supports? bool(?:ean)? mask|expected BoolTensor",
    "full-integer-fill": r"Found dtype Long but expected Float|can't be cast to the .{0,20} Long",
    "local-rank-option": r"unrecognized arguments: .{0,200}--local-rank",
    "numpy-scalar-promotion": r"\b[Dd]ouble\b.{0,80}\b[Ff]loat\b|\b[Ff]loat\b.{0,80}\b[Dd]ouble\b",
    "optimizer-base-state": r"no attribute '(?:_optimizer_\w+|defaults|_zero_grad_\w+)'",
    "transformer-is-causal": r"unexpected keyword argument '\w*is_causal'",
    "hand-made-gradient": r"NoneType' and",
    "zero-grad-none": r"'NoneType' object has no attribute|NoneType' and|and 'NoneType'",
}
_MISSING_NAME = re.compile(
    r"(?:no attribute|cannot import name|No module named|keyword argument|arguments?:)"
    r" ['\"`]?([\w.]{1,200})|`(?:\w+\.)?(\w{1,80})` was removed"
)
# A library that is not installed is no fault of the code that names it.
_NO_CLUE = {"", "numpy", "torch", "torchvision", "transformers"}


def is_symptom(error: str, rule: str) -> bool:
    is_raised = rule in _AT_THE_FAULT and re.search(_AT_THE_FAULT[rule], error)
    return bool(is_raised) or is_late_symptom(error, rule)


def is_late_symptom(error: str, rule: str) -> bool:
    return rule in _LATER and bool(re.search(_LATER[rule], error))


def is_missed_in(code: str, error: str) -> bool:
    """Whether the code names an attribute, a module or a keyword that the error finds missing."""
    return not _missing_names(error).isdisjoint(re.findall(r"\w+", code))


@lru_cache(maxsize=1)
def _missing_names(error: str) -> set[str]:
    found = (first or second for first, second in _MISSING_NAME.findall(error))
    return {name.rstrip(".").rpartition(".")[2] for name in found} - _NO_CLUE
