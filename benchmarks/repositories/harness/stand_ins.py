"""Stand-ins for what a small machine lacks: packages, and the time for wide layers."""

import functools
import importlib.machinery
import sys
import types


def package(name, **members):
    """Makes `name` importable, with these members."""
    module = types.ModuleType(name)
    module.__spec__ = importlib.machinery.ModuleSpec(name, None)
    vars(module).update(members)
    sys.modules[name] = module


class Settings(dict):
    """A dictionary whose keys are attributes too."""

    __setattr__ = dict.__setitem__

    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(name)
        return self[name]


def narrow(*layers, least, by):
    """Divides each width of at least `least` that these classes get as a positional argument."""

    def narrowed(original):
        @functools.wraps(original)
        def init(self, *args, **kwargs):
            args = [arg // by if isinstance(arg, int) and arg >= least else arg for arg in args]
            original(self, *args, **kwargs)

        return init

    for layer in layers:
        layer.__init__ = narrowed(layer.__init__)
