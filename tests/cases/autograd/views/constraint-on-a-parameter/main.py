import torch
import torch.nn as nn

from fixtures import fill, show, wave

CONSTRAINT = "clamp_ -0.3 0.3".split()
net = nn.Linear(3, 2)
fill(net)
optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
for step in range(2):
    net(wave(4, 3)).pow(2).sum().backward()
    optimizer.step()
    for weight in net.parameters():
        getattr(weight, CONSTRAINT[0])(*map(float, CONSTRAINT[1:]))
show("weight", net.weight)
