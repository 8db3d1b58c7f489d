"""Operators and builtins as they were in Python 2."""

import collections.abc
import fractions
import math
import operator


def _old_div(a, b):
    """`/` as in Python 2, where integers gave integers, in arrays and tensors too."""
    for x in (a, b):
        dtype = str(x.dtype) if type(x).__module__ in ("numpy", "torch") else ""
        if not (isinstance(x, int) or "int" in dtype or "bool" in dtype):
            return operator.truediv(a, b)
    return a.div(b, rounding_mode="trunc") if hasattr(a, "div") else operator.floordiv(a, b)


def _old_idiv(a, b):
    """`/=` as in Python 2, where integers gave integers, in arrays and tensors too."""
    for x in (a, b):
        dtype = str(x.dtype) if type(x).__module__ in ("numpy", "torch") else ""
        if not (isinstance(x, int) or "int" in dtype or "bool" in dtype):
            return operator.itruediv(a, b)
    return a.div_(b, rounding_mode="trunc") if hasattr(a, "div") else operator.ifloordiv(a, b)


def _round(number, ndigits=0):
    """The nearest float with that many digits. A half goes away from zero, as in Python 2."""
    number, scale = float(number), fractions.Fraction(10) ** ndigits
    if math.isfinite(number) and (fractions.Fraction(number) * scale).denominator == 2:
        number *= 1 + 2**-52
    return round(number, ndigits)


def _listed(result):
    """A dict's keys, values or items as a list, as in Python 2. Any other object stays as it is."""
    return list(result) if isinstance(result, collections.abc.MappingView) else result


def _filter(function, items):
    """`filter` as in Python 2, where a string gave a string and a tuple a tuple."""
    kept = list(filter(function, items))
    if isinstance(items, (str, bytes)):
        return "".join(kept) if isinstance(items, str) else bytes(kept)
    return tuple(kept) if isinstance(items, tuple) else kept
