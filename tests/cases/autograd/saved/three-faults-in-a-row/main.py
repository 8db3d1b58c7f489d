import operator

import torch
import torch.nn as nn

from fixtures import fill, show, wave

SETTINGS = dict(zip("gate merge mask".split(), "sigmoid iadd uint8".split()))


class Mixer(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Linear(3, 6)

    def forward(self, x, padding):
        value, gate = self.inner(x).chunk(2, dim=-1)
        value = getattr(operator, SETTINGS["merge"])(value, x)
        gate = getattr(torch, SETTINGS["gate"])(gate)
        gate *= 2
        return (value * gate).masked_fill(padding, 0.0)


mixer = Mixer()
fill(mixer)
padding = wave(4, 3).gt(0.5).to(getattr(torch, SETTINGS["mask"]))
loss = mixer(wave(4, 3), padding).pow(2).sum()
loss.backward()
show("loss", loss)
show("grad", mixer.inner.weight.grad)
