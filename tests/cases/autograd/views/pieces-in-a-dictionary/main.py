import torch.nn as nn

from fixtures import fill, show, wave


def shift(parts, name):
    parts[name] += 1


def blank(parts, name):
    parts[name][:, 0] = 0


head = nn.Linear(3, 4)
fill(head)
parts = dict(zip(["mean", "scale"], getattr(head(wave(4, 3)), "chunk")(2, 1)))
for handler, name in [("shift", "mean"), ("blank", "scale")]:
    globals()[handler](parts, name)
(parts["mean"] * parts["scale"]).sum().backward()
show("grad", head.weight.grad)
