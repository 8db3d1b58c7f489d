import json

import torch
import torch.nn as nn

from fixtures import fill, show, wave

TABLE = """[["Linear", {"in_features": 3, "out_features": 4}], ["Sigmoid", {}],
["LeakyReLU", {"inplace": true}], ["Linear", {"in_features": 4, "out_features": 2}]]"""

net = nn.Sequential(*[getattr(nn, kind)(**options) for kind, options in json.loads(TABLE)])
fill(net)
optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
for step in range(3):
    optimizer.zero_grad()
    loss = net(wave(5, 3, phase=step)).pow(2).mean()
    loss.backward()
    optimizer.step()
    show("loss", loss)
