"""Makes chance the same on every release, as no library promises to keep its random stream."""

import functools
import random
import zlib

import numpy as np
import torch
import torch.utils.data

from harness import after_init

rng = np.random.RandomState(3)
"""The source of made-up data. NumPy does keep the stream of this class."""


def noise(*shape, scale=1.0):
    return torch.from_numpy(np.asarray(scale * rng.standard_normal(shape), dtype="float32"))


@functools.lru_cache(maxsize=None)
def _pool(kind):
    size = 1000003
    if kind == "normal":
        return np.random.RandomState(1).randn(size).astype("float32")
    return np.random.RandomState(2).rand(size).astype("float32")


def draw(kind, shape):
    """Gives "normal" or "uniform" numbers that depend on the shape alone."""
    if len(shape) == 1 and hasattr(shape[0], "__len__"):
        shape = shape[0]
    shape = tuple(int(size) for size in shape)
    start, count = zlib.crc32(repr(shape).encode()) % 500000, int(np.prod(shape))
    return torch.from_numpy(np.resize(_pool(kind)[start : start + count], count).reshape(shape))


def draw_by_shape():
    """Pins torch's initialisers, noise and permutations, and switches dropout off."""

    def normal_(self, mean=0.0, std=1.0, **_):
        return self.copy_(draw("normal", self.shape) * std + mean)

    def uniform_(self, low=0.0, high=1.0, **_):
        return self.copy_(draw("uniform", self.shape) * (high - low) + low)

    torch.Tensor.normal_, torch.Tensor.uniform_ = normal_, uniform_
    torch.rand = lambda *shape, **_: draw("uniform", shape)
    torch.randn = lambda *shape, **_: draw("normal", shape)
    torch.rand_like = lambda tensor, **_: draw("uniform", tensor.shape)
    torch.randn_like = lambda tensor, **_: draw("normal", tensor.shape)
    torch.randperm = lambda n, **_: torch.from_numpy(np.random.RandomState(n).permutation(n))
    no_dropout()
    random.seed(0)
    np.random.seed(0)


def draw_normal_by_shape():
    """Pins `normal_` alone, which is what fills the new weights of a pretrained model."""

    def normal_(self, mean=0.0, std=1.0, **_):
        shape = tuple(int(size) for size in self.shape)
        numbers = np.random.RandomState(zlib.crc32(repr(shape).encode())).standard_normal(shape)
        return self.copy_(torch.tensor(numbers * std + mean, dtype=torch.float32))

    torch.Tensor.normal_ = normal_


def refill_new_weights(loaded=()):
    """Refills each weight when an optimizer first gets it, unless it equals one of `loaded`.

    Returns the list of those weights, which grows.
    """
    trained = []
    add_param_group = torch.optim.Optimizer.add_param_group

    def add_and_fill(self, group):
        add_param_group(self, group)
        for weight in self.param_groups[-1]["params"]:
            if any(weight is other for other in trained):
                continue
            trained.append(weight)
            if not any(weight.shape == t.shape and torch.equal(weight.data, t) for t in loaded):
                assert float(weight.data.abs().max()) < 100, "A weight was left uninitialised."
                weight.data.copy_(noise(*weight.shape) * 0.2)

    torch.optim.Optimizer.add_param_group = add_and_fill
    return trained


def no_dropout():
    torch.nn.functional.dropout = torch.nn.functional.dropout2d = lambda x, *_, **__: x


def no_shuffling():
    torch.utils.data.RandomSampler.__iter__ = lambda self: iter(range(len(self.data_source)))


def no_workers():
    after_init(torch.utils.data.DataLoader, lambda self: setattr(self, "num_workers", 0))


def no_gpu():
    torch.Tensor.cuda = torch.nn.Module.cuda = lambda self, *_, **__: self
    torch.cuda.synchronize = lambda *_, **__: None


def fix_augmentations():
    """Makes torchvision's crops fixed, and its coins always say no."""
    from torchvision import transforms

    transforms.transforms.random = random.Random(0)
    transforms.RandomCrop.get_params = staticmethod(lambda _, size: (0, 0, size[0], size[1]))
    transforms.RandomResizedCrop.get_params = staticmethod(
        lambda image, *_: (1, 2, image.size[1] - 3, image.size[0] - 4)
    )
    for coin in (
        transforms.RandomHorizontalFlip,
        transforms.RandomApply,
        transforms.RandomGrayscale,
    ):
        after_init(coin, lambda self: setattr(self, "p", 0.0))
