"""Autograd as old code meant it: saved tensors are copies, and pieces are ordinary views."""

from contextlib import ExitStack, contextmanager
from unittest import mock

import torch


def _split(tensor, sizes, dim=0):
    length = tensor.size(dim)
    if isinstance(sizes, int):
        sizes = [min(sizes, length - start) for start in range(0, length, sizes)]
    starts = [sum(sizes[:index]) for index in range(len(sizes))]
    return tuple(tensor.narrow(dim, start, size) for start, size in zip(starts, sizes, strict=True))


def _chunk(tensor, chunks, dim=0):
    return _split(tensor, -(-tensor.size(dim) // chunks), dim)


def _unbind(tensor, dim=0):
    return tuple(tensor.select(dim, index) for index in range(tensor.size(dim)))


@contextmanager
def forgiving_autograd():
    with ExitStack() as stack:
        for name, function in {"split": _split, "chunk": _chunk, "unbind": _unbind}.items():
            stack.enter_context(mock.patch.object(torch, name, function))
            stack.enter_context(mock.patch.object(torch.Tensor, name, function))
        stack.enter_context(torch.autograd.graph.saved_tensors_hooks(torch.clone, lambda x: x))
        yield
