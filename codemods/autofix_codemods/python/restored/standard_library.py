"""Functions that Python no longer has."""

import collections
import importlib.machinery
import importlib.util
import inspect
import sys


def _gcd(a, b):
    """The greatest common divisor. Unlike `math.gcd`, it takes floats and has the sign of `b`."""
    while b:
        a, b = b, a % b
    return a


def _getargspec(func):
    """The parameters of a function, in the four fields that `getargspec` gave."""
    fields = collections.namedtuple("ArgSpec", "args varargs keywords defaults")
    return fields(*inspect.getfullargspec(func)[:4])


def _load_source(name, pathname):
    """Runs a Python file as the module `name`."""
    loader = importlib.machinery.SourceFileLoader(name, pathname)
    spec = importlib.util.spec_from_loader(name, loader)
    module = sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
    loader.exec_module(module)
    return module


def _strtobool(val):
    """1 for a word that means yes, and 0 for one that means no."""
    for truth, words in enumerate(["n no f false off 0", "y yes t true on 1"]):
        if val.lower() in words.split():
            return truth
    raise ValueError(f"invalid truth value {val!r}")


def _cmp(x, y):
    """-1, 0 or 1, as `x` is less than, equal to or greater than `y`."""
    return -1 if x < y else 1 if x > y else 0


def _unicode(string, encoding="ascii", errors="strict"):
    """Decodes bytes. Text counts as its UTF-8 bytes, which is what Python 2 had in its place."""
    if isinstance(string, str):
        string = string.encode("utf-8", "surrogateescape")
    return str(string, encoding, errors)


def _shuffle_with(x, random):
    """`random.shuffle` as it was with a second argument, which gives numbers below one."""
    for last in range(len(x) - 1, 0, -1):
        other = int(random() * (last + 1))
        x[last], x[other] = x[other], x[last]


def _find_loader(fullname):
    """The loader of a module, or None if there is no such module."""
    spec = importlib.util.find_spec(fullname)
    return spec and spec.loader


def _load_module(loader):
    """Runs a loader's file as a module, as its method `load_module` did."""
    module = sys.modules.get(loader.name)
    if module is None:
        spec = importlib.util.spec_from_loader(loader.name, loader)
        module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module
