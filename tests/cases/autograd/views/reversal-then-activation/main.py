import torch
import torch.nn as nn

from fixtures import fill, show, wave


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.view_as(x)

    @staticmethod
    def backward(ctx, grad):
        return -grad


class Critic(nn.Module):
    def __init__(self, bridge):
        super().__init__()
        self.features = nn.Linear(3, 4)
        self.bridge = globals()[bridge].apply
        self.act = nn.ReLU(inplace=True)

    def forward(self, x):
        h = self.bridge(self.features(x))
        h = self.act(h)
        return h.sum()


critic = Critic("Reverse")
fill(critic)
critic(wave(4, 3)).backward()
show("grad", critic.features.weight.grad)
