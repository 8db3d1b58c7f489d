import torch
import torch.nn as nn

from fixtures import fill, show, wave


class Mixture(nn.Module):
    def __init__(self):
        super().__init__()
        self.experts = nn.ModuleList(nn.Linear(3, 2) for _ in range(2))
        self.offsets = nn.ParameterDict({"day": torch.zeros(2), "night": torch.zeros(2)})

    def forward(self, x, when):
        total = dict(self.named_parameters())["offsets." + when]
        for expert in self.experts:
            total += expert(x)
        return total.pow(2).sum()


mixture = Mixture()
fill(mixture)
mixture(wave(3), "day").backward()
show("grad", mixture.offsets["day"].grad)
