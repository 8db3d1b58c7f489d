import numpy


def _numpy_types():
    """What a checkpoint names if it holds numbers or arrays of NumPy 1 or 2, but not objects."""
    makers = [each.__reduce__()[0] for each in (numpy.float64(), numpy.empty(0))]
    named = [
        (maker, ".".join(["numpy", core, "multiarray", maker.__name__]))
        for maker in makers
        for core in ("core", "_core")
    ]
    dtypes = [type(numpy.dtype(code)) for code in "?bBhHiIlLqQefdFDSU"]
    return [numpy.ndarray, numpy.dtype, *named, *dtypes]
