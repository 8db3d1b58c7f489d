import copy
import json

import torch
import torch.nn as nn

from fixtures import fill, show, wave

settings = json.loads('{"activation": "ReLU", "thrifty": true}')


def block(width):
    layers = [nn.Linear(width, width), getattr(nn, settings["activation"])()]
    layers.append(nn.Dropout(0.25, settings["thrifty"]))
    return nn.Sequential(*layers)


torch.manual_seed(1)
first = block(3)
net = nn.Sequential(*(copy.deepcopy(first) for _ in range(2)))
fill(net)
net(wave(6, 3)).sum().backward()
show("grad", net[0][0].weight.grad)
