"""What NumPy used to do with indices and with rows of unequal length."""

import numpy


def as_index(index):
    """A short list counts as a tuple unless it holds only numbers, as up to NumPy 1.22."""
    is_short = isinstance(index, list) and len(index) <= 32
    return tuple(index) if is_short and not all(map(numpy.isscalar, index)) else index


def array_of_rows(rows):
    """An array of numbers, or of objects if the rows differ in length."""
    try:
        return numpy.asanyarray(rows)
    except ValueError:
        return numpy.array(rows, dtype=object)


def _itemset(array, index, value):
    """Sets one element: a tuple gives each axis, and an integer counts in flat order."""
    (array if isinstance(index, tuple) else array.flat)[index] = value
