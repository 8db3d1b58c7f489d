import torch
import torch.nn as nn

from fixtures import fill, show, wave


class Neuron(nn.Module):
    def __init__(self, rule):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(3, 2), getattr(nn, rule)())
        self.trace = None

    def leak(self, current):
        self.trace *= 0.5
        self.trace += current

    def forward(self, x):
        current = self.net(x)
        if self.trace is None:
            self.trace = current
        else:
            getattr(self, "le" + "ak")(current)
        return self.trace.sum()


neuron = Neuron("Sigmoid")
fill(neuron)
sum(neuron(wave(3, phase=step)) for step in range(3)).backward()
show("grad", neuron.net[0].weight.grad)
show("trace", neuron.trace)
