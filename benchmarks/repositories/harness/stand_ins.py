"""Stand-ins for what a small machine lacks: packages, and the time for wide layers."""

import functools
import sys
import types


def package(name, **members):
    """Makes `import name` give a module with these members."""
    sys.modules[name] = module = types.ModuleType(name)
    vars(module).update(members)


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
