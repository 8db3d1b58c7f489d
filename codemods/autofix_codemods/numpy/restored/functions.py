"""Functions that NumPy no longer has."""

import numpy


def _asscalar(a):
    """The one element of an array, as a Python value."""
    return a.item()


def _in1d(ar1, ar2, *args, **kwargs):
    """Whether each element of `ar1`, flattened, is in `ar2`."""
    return numpy.isin(ar1, ar2, *args, **kwargs).ravel()


def _asfarray(a, dtype=float):
    """An array of `dtype`, or of float64 if that is not a floating type."""
    return numpy.asarray(a, dtype=dtype if numpy.issubdtype(dtype, numpy.inexact) else float)
