"""Numerical functions of SciPy whose successors give other results."""

import numpy
import scipy.integrate
import scipy.interpolate
import scipy.special


def simps(y, x=None, dx=1, axis=-1, even="avg"):
    """Simpson's rule, with a trapezoid for the odd interval as in SciPy before 1.11."""
    y = numpy.moveaxis(numpy.asarray(y), axis, -1)
    x = numpy.arange(y.shape[-1]) * dx if x is None else numpy.asarray(x)
    x = numpy.moveaxis(x, axis, -1) if x.ndim > 1 else x
    if y.shape[-1] % 2:
        return scipy.integrate.simpson(y, x=x)

    def split(most, rest):
        trapezoid = scipy.integrate.trapezoid(y[..., rest], x=x[..., rest])
        return scipy.integrate.simpson(y[..., most], x=x[..., most]) + trapezoid

    first, last = split(slice(-1), slice(-2, None)), split(slice(1, None), slice(2))
    return {"first": first, "last": last, "avg": (first + last) / 2}[even]


def interp2d(x, y, z, kind="linear", copy=True, bounds_error=False, fill_value=None):
    """Interpolates as SciPy's `interp2d` did: the result has a row for each sorted `y`."""
    x, y, z = numpy.ravel(x), numpy.ravel(y), numpy.asarray(z)
    degree = {"linear": 1, "cubic": 3, "quintic": 5}[kind]
    if z.size == x.size * y.size:
        across, down = numpy.argsort(x), numpy.argsort(y)
        x, y, z = x[across], y[down], z.T.reshape(x.size, y.size)[across][:, down]
        fitted = scipy.interpolate.RectBivariateSpline(x, y, z, kx=degree, ky=degree)
        spline = [*fitted.tck, degree, degree]
    else:
        spline = scipy.interpolate.bisplrep(x, y, z.ravel(), kx=degree, ky=degree, s=0.0)

    def evaluate(new_x, new_y, dx=0, dy=0, assume_sorted=False):
        new_x, new_y = numpy.sort(numpy.atleast_1d(new_x)), numpy.sort(numpy.atleast_1d(new_y))
        values = numpy.atleast_2d(scipy.interpolate.bisplev(new_x, new_y, spline, dx, dy)).T
        outside = ((new_y < y.min()) | (new_y > y.max()))[:, None]
        outside = outside | (new_x < x.min()) | (new_x > x.max())
        if bounds_error and outside.any():
            raise ValueError("a point is outside the interpolated range")
        if fill_value is not None:
            values[outside] = fill_value
        return values[0] if len(values) == 1 else values

    return evaluate


def sph_harm(m, n, theta, phi):
    """The spherical harmonic of order `m` and degree `n`, with the azimuth first as in SciPy."""
    return scipy.special.sph_harm_y(n, m, phi, theta)


def itemfreq(a):
    """One row for each distinct value, with its count."""
    return numpy.column_stack(numpy.unique(a, return_counts=True))
