"""Arguments with which each row of the operation table can be called on real torch."""

from functools import partial

import torch
import torch.nn.functional as F

from autofix.inference.tables.operations import OPERATIONS


def real(*shape):
    """Between 0 and 1, which every operation accepts."""
    return torch.rand(shape or (4, 4)) * 0.8 + 0.1


def definite():
    root = real()
    return root @ root.t() + torch.eye(4)


def whole(*shape):
    return torch.randint(4, shape or (4, 4))


def mask():
    return torch.eye(4) > 0


def image(name):
    """A batch with as many spatial axes as the name says."""
    return real(4, 4, *[4] * next((n for n in (1, 2, 3) if f"{n}d" in name), 2))


_SAMPLES = {
    "view reshape": lambda _: [real(), (2, 8)],
    "view_as reshape_as": lambda _: [real(), real(2, 8)],
    "view_as_real": lambda _: [real().to(torch.complex64)],
    "view_as_complex": lambda _: [real(4, 2)],
    "unsqueeze softmax log_softmax softmin cumprod cumsum topk kthvalue": lambda _: [real(), 1],
    "logsumexp logcumsumexp multinomial": lambda _: [real(), 1],
    "unflatten": lambda _: [real(), 1, (2, 2)],
    "narrow unfold": lambda _: [real(), 1, 2, 1],
    "select transpose movedim moveaxis swapaxes swapdims": lambda _: [real(), 1, 0],
    "as_strided": lambda _: [real(), (2, 2), (4, 1)],
    "permute": lambda _: [real(), (1, 0)],
    "expand broadcast_to": lambda _: [real(1, 4), (4, 4)],
    "expand_as": lambda _: [real(1, 4), real()],
    "matrix_power": lambda _: [real(), 2],
    "split chunk tensor_split hsplit vsplit dsplit": lambda _: [real(4, 4, 4), 2],
    "split_with_sizes repeat tile pad": lambda _: [real(), (1, 3)],
    "flip roll": lambda _: [real(), (1,)],
    # A fractional bound makes whole numbers real, which is a rule of its own.
    "clamp clip clamp_min clamp_max": lambda _: [real(), 0],
    "threshold": lambda _: [real(), 0.5, 0.0],
    "scaled_dot_product_attention": lambda name: [image(name), image(name), image(name)],
    "cholesky cholesky_inverse eigvalsh": lambda _: [definite()],
    "addbmm": lambda _: [real(), real(4, 4, 4), real(4, 4, 4)],
    "addmv": lambda _: [real(4), real(), real(4)],
    "multilabel_margin_loss": lambda _: [real(), whole()],
    "mv": lambda _: [real(), real(4)],
    "dot outer ger": lambda _: [real(4), real(4)],
    "cross": lambda _: [real(4, 3), real(4, 3)],
    "bilinear": lambda _: [real(), real(), real(4, 4, 4)],
    "reflection_pad replication_pad": lambda name: [image(name), (1, 1, 1, 1)],
    "bmm": lambda _: [real(4, 4, 4), real(4, 4, 4)],
    "baddbmm": lambda _: [real(4, 4, 4), real(4, 4, 4), real(4, 4, 4)],
    "addcmul addcdiv addmm": lambda _: [real(), real(), real()],
    "linear": lambda _: [real(), real(), real(4)],
    "conv1d conv2d conv3d": lambda name: [image(name), image(name), real(4)],
    "conv_transpose1d conv_transpose2d conv_transpose3d": lambda name: [image(name), image(name)],
    "prelu": lambda _: [real(), real(4)],
    "layer_norm": lambda _: [real(), (4,), real(4)],
    "group_norm": lambda _: [real(), 2, real(4), real(4)],
    "batch_norm": lambda _: [real(), None, None, real(4), real(4), True],
    "instance_norm dropout1d dropout2d dropout3d": lambda name: [image(name)],
    "grid_sample": lambda name: [image(name), real(4, 4, 4, 2)],
    "interpolate pixel_shuffle local_response_norm": lambda name: [image(name), 2],
    "embedding": lambda _: [whole(), real()],
    "index_select": lambda _: [real(), 0, whole(4)],
    "gather": lambda _: [real(), 0, whole()],
    "scatter scatter_add": lambda _: [real(), 0, whole(), real()],
    "index_add index_copy": lambda _: [real(), 0, torch.randperm(4), real()],
    "index_fill": lambda _: [real(), 0, whole(4), 0.5],
    "masked_fill": lambda _: [real(), mask(), 0.5],
    "masked_scatter": lambda _: [real(), mask(), real()],
    "masked_select": lambda _: [real(), mask()],
    "where": lambda _: [mask(), real(), real()],
    "cross_entropy nll_loss multi_margin_loss": lambda _: [real(), whole(4)],
    "bitwise_and bitwise_or bitwise_xor": lambda _: [whole(), whole()],
    "bitwise_not bincount one_hot": lambda _: [whole(4)],
    "cat concat concatenate stack hstack vstack": lambda _: [[real(), real()]],
}
_BY_NAME = {name: make for names, make in _SAMPLES.items() for name in names.split()}
_SECOND_TENSORS = {"other", "exponent", "x2", "mat2", "target"}


def sample(name):
    if name in _BY_NAME:
        return _BY_NAME[name](name)
    if "pool" in name:
        return [image(name), 2]
    return [real(), real()] if _SECOND_TENSORS & {*OPERATIONS[name].parameters} else [real()]


def function(name):
    if mode := {"reflection_pad": "reflect", "replication_pad": "replicate"}.get(name):
        return partial(F.pad, mode=mode)
    homes = (torch.Tensor,) if name == "unfold" else (F, torch, torch.Tensor, torch.linalg)
    homes = (torch.linalg,) if name == "solve" else homes
    return next(getattr(home, name) for home in homes if hasattr(home, name))
