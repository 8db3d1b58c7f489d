import torch
import torch.nn as nn

from fixtures import fill, show, wave


class Soft(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        y = x.sigmoid()
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx, grad):
        (y,) = ctx.saved_tensors
        return grad * y * (1 - y)


STAGES = {"soft": Soft.apply, "centre": lambda x: x.sub_(0.5), "square": torch.square}
layer = nn.Linear(3, 2)
fill(layer)
value = layer(wave(4, 3))
for stage in "soft centre square".split():
    value = STAGES[stage](value)
value.sum().backward()
show("grad", layer.weight.grad)
