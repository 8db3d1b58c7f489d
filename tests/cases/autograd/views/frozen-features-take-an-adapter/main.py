import torch
import torch.nn as nn

from fixtures import fill, show, wave


class Tuned(nn.Module):
    def __init__(self, mode):
        super().__init__()
        self.frozen, self.adapter, self.mode = nn.Linear(3, 4), nn.Linear(3, 2), mode

    def forward(self, x):
        with getattr(torch, self.mode)():
            features = self.frozen(x)[:, 1:3]
        features += self.adapter(x)
        return features.pow(2).sum()


tuned = Tuned("no_grad")
fill(tuned)
tuned(wave(4, 3)).backward()
show("grad", tuned.adapter.weight.grad)
