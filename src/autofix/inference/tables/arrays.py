"""The dtype and the rank of what NumPy's functions and methods return."""

from __future__ import annotations

from typing import NamedTuple

from autofix.inference.tables.operations import Dtype, Rank


class ArrayFunction(NamedTuple):
    parameters: tuple[str, ...]
    """The leading parameters. `a` and `b` are the operands, and a `*` takes one size each."""
    dtype: Dtype
    rank: Rank | None


FUNCTIONS: dict[str, ArrayFunction] = {}


def _rows(names: str, parameters: str, dtype: Dtype, rank: Rank | None) -> None:
    row = ArrayFunction(tuple(parameters.split()), dtype, rank)
    FUNCTIONS.update(dict.fromkeys(names.split(), row))


_rows("zeros ones empty", "shape dtype", "float64", "sizes")
_rows("full", "shape a dtype", "same", "sizes")
_rows("zeros_like ones_like empty_like", "a dtype", "same", "same")
_rows("full_like", "a fill_value dtype", "same", "same")
_rows("array asarray asanyarray astype", "a dtype", "same", "same")
_rows("ascontiguousarray", "a dtype", "same", None)
_rows("copy flip fliplr flipud roll transpose swapaxes moveaxis", "a", "same", "same")
_rows("byteswap", "a", "same", "same")
_rows("arange", "a b step dtype", "promoted", 1)
_rows("linspace logspace", "a b num", "divided", None)
_rows("eye", "N M k dtype", "float64", 2)
_rows("identity", "n dtype", "float64", 2)
_rows("frombuffer fromfile fromstring", "source dtype", "float64", 1)
_rows("loadtxt", "fname dtype", "float64", None)
_rows("hanning hamming blackman bartlett", "M", "float64", 1)

_rows("random.rand random.randn", "*", "float64", "sizes")
_rows("random.random random.random_sample random.standard_normal", "shape", "float64", "sizes")
_rows("random.uniform random.normal random.beta", "a b shape", "float64", "sizes")
_rows("random.randint", "a b shape dtype", "int64", "sizes")
_rows("random.binomial", "a b shape", "int64", "sizes")
_rows("random.poisson random.geometric", "a shape", "int64", "sizes")
_rows("random.exponential", "a shape", "float64", "sizes")
_rows("random.choice", "a shape", "same", "sizes")
_rows("random.permutation", "a", "same", None)

_rows("sqrt exp expm1 log log2 log10 log1p sin cos tan tanh rint", "a", "floating", "same")
_rows("arcsin arccos arctan sinh cosh", "a", "floating", "same")
# Until NumPy 2.1 these made floats of integers.
_rows("floor ceil trunc", "a", "rounded", "same")
_rows("negative sign round around", "a", "same", "same")
_rows("abs absolute real imag", "a", "real", "same")
_rows(
    "add subtract multiply power maximum minimum mod floor_divide", "a b", "promoted", "broadcast"
)
_rows("divide true_divide", "a b", "divided", "broadcast")
_rows("arctan2 hypot", "a b", "floating", "broadcast")
_rows("clip", "a b c", "promoted", "broadcast")
_rows("where", "condition a b", "promoted", "broadcast")
_rows("isnan isinf isfinite logical_not", "a", "bool", "same")
_rows("logical_and logical_or logical_xor equal isclose", "a b", "bool", "broadcast")
_rows("dot", "a b", "promoted", None)
_rows("matmul", "a b", "promoted", "product")
_rows("outer", "a b", "promoted", 2)

_rows("sum prod", "a axis dtype", "summed", "reduced")
_rows("cumsum cumprod", "a axis dtype", "summed", None)
_rows("max min amax amin", "a axis", "same", "reduced")
_rows("mean", "a axis dtype", "divided", "reduced")
_rows("median", "a axis", "divided", "reduced")
_rows("std var", "a axis dtype", "magnitude", "reduced")
_rows("linalg.norm", "a ord axis", "magnitude", "reduced")
_rows("all any", "a axis", "bool", "reduced")
_rows("argmax argmin count_nonzero", "a axis", "int64", "reduced")
_rows("argsort", "a", "int64", None)
_rows("flatnonzero", "a", "int64", 1)
_rows("argwhere", "a", "int64", 2)

_rows("reshape", "a shape", "same", "sizes")
_rows("ravel unique", "a", "same", 1)
_rows("expand_dims", "a axis", "same", "added")
_rows("squeeze tile repeat pad sort", "a", "same", None)
_rows("stack", "a", "same", "same")
_rows("concatenate", "a axis", "same", "joined")
_rows("vstack hstack", "a", "same", None)

_rows("fft.fft fft.ifft fft.rfft fft.fft2 fft.ifft2 fft.rfft2", "a", "complex", "same")
_rows("fft.irfft fft.irfft2 fft.irfftn", "a", "magnitude", "same")
_rows("fft.fftshift fft.ifftshift", "a", "same", "same")
_rows("fft.fftfreq fft.rfftfreq", "n", "float64", 1)

METHODS = frozenset(
    """astype copy clip round dot sum prod cumsum cumprod max min mean std var all any argmax argmin
    argsort repeat byteswap""".split()
)
"""The methods that copy, and take the parameters of the function of their name."""

VIEWS = frozenset(
    """ascontiguousarray atleast_1d atleast_2d atleast_3d broadcast_to diagonal expand_dims flip
    fliplr flipud moveaxis ravel reshape rollaxis rot90 split squeeze swapaxes transpose""".split()
)
"""The functions whose result may share memory with their first argument."""

CONVERSIONS = frozenset(
    "array asarray ascontiguousarray arange linspace logspace full random.choice".split()
)
"""The functions that give a plain array, whatever class their operands are of."""
