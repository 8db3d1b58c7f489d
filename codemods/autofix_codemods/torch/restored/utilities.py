"""Utilities that torch no longer has, most of them from `torch._six`."""

import types

import torch


def _zero_gradients(x):
    """Zeroes the gradient of a tensor, or of each tensor in a collection."""
    if torch.is_tensor(x):
        if x.grad is not None:
            x.grad.detach_().zero_()
    elif hasattr(x, "__iter__"):
        for item in x:
            _zero_gradients(item)


def _raise_from(value, from_value):
    """Raises `value`, with `from_value` as its cause."""
    raise value from from_value


def _with_metaclass(meta, *bases):
    """A base that gives a class these bases and this metaclass, and is itself left out."""

    class Placeholder(type):
        def __new__(cls, name, _, namespace):
            return meta(name, bases, namespace)

    return type.__new__(Placeholder, "Placeholder", (), {})


def _bind_method(fn, obj, obj_type):
    """`fn` as a method of `obj`."""
    return types.MethodType(fn, obj)


def _get_function_from_type(cls, name):
    """The function behind a method, or None."""
    return getattr(cls, name, None)


def _istuple(obj):
    """Whether `obj` is a tuple, as the results of torch's operators are."""
    return isinstance(obj, tuple)
