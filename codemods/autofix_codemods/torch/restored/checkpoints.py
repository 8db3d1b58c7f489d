import numpy


def _numpy_types():
    """What a checkpoint names if it holds numbers or arrays of NumPy 1 or 2, but not objects."""
    allowed = [numpy.ndarray, numpy.dtype]
    allowed += [type(numpy.dtype(code)) for code in numpy.typecodes["All"] if code not in "OV"]
    # Pickle rebuilds a number and an array with private functions, which NumPy 2 has moved.
    for rebuild in (numpy.float64().__reduce__()[0], numpy.empty(0).__reduce__()[0]):
        for package in ("core", "_core"):
            allowed.append((rebuild, f"numpy.{package}.multiarray.{rebuild.__name__}"))
    return allowed
