import torch
import torch.nn as nn

from fixtures import fill, show, wave

SQUASH = {name: getattr(torch, name) for name in dir(torch) if name in ("exp", "tanh")}
layer = nn.Linear(3, 2)
fill(layer)
terms = [
    SQUASH[name](layer(wave(4, 3)))
    .mul_(scale)
    .sum()
    for name, scale in [("exp", 0.5), ("tanh", 3.0)]
]
sum(terms).backward()
show("grad", layer.weight.grad)
