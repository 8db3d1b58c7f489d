import torch
import torch.nn as nn

from fixtures import fill, show, wave


class Block(nn.Module):
    def __init__(self, first):
        super().__init__()
        self.first = getattr(nn, first)(inplace=True)
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        return self.linear(self.first(x))


class Net(nn.Module):
    def __init__(self, squash, first):
        super().__init__()
        self.stem = nn.Sequential(nn.Linear(3, 4), getattr(nn, squash)())
        self.block = Block(first)

    def forward(self, x):
        x = self.stem(x)
        return self.block(x) + x


net = Net(*"Tanh ReLU".split())
fill(net)
loss = net(wave(4, 3)).pow(2).sum()
loss.backward()
show("loss", loss)
show("grad", net.stem[0].weight.grad)
