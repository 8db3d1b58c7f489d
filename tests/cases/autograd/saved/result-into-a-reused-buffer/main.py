import functools

import torch
import torch.nn as nn

from fixtures import fill, show, wave

layer = nn.Linear(3, 1)
fill(layer)
staging = torch.empty(2, 3)
load = functools.partial(getattr(torch, "mul"), out=staging)
losses = []
for phase in range(3):
    load(wave(2, 3, phase=phase), 2.0)
    losses.append(layer(staging).pow(2).mean())
torch.stack(losses).sum().backward()
show("grad", layer.weight.grad)
