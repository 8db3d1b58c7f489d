import numpy


def real_eig(a):
    """`numpy.linalg.eig` as it was: a real matrix with real eigenvalues gives real arrays."""
    result = numpy.linalg.eig(a)
    if numpy.iscomplexobj(a) or result[0].imag.any():
        return result
    parts = [part.real for part in result]
    return result._make(parts) if hasattr(result, "_make") else tuple(parts)


def real_eigvals(a):
    """`numpy.linalg.eigvals` as it was: real eigenvalues of a real matrix are a real array."""
    values = numpy.linalg.eigvals(a)
    return values if numpy.iscomplexobj(a) or values.imag.any() else values.real


def cross_2d(a, b):
    """`numpy.cross` as it was: a vector in the plane has a third component of zero."""
    pair = [numpy.asarray(a), numpy.asarray(b)]
    are_flat = [each.shape[-1] == 2 for each in pair]
    for index, each in enumerate(pair):
        if are_flat[index]:
            pair[index] = numpy.concatenate([each, numpy.zeros_like(each[..., :1])], axis=-1)
    product = numpy.cross(*pair)
    return product[..., 2] if all(are_flat) else product
