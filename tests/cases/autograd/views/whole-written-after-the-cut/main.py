import torch
import torch.nn as nn

from fixtures import fill, show, wave

head = nn.Linear(3, 4)
fill(head)
both = head(wave(4, 3))
left, right = torch.chunk(both, 2, dim=1)
getattr(both, "mul" + "_")(2.0)
(left * right).sum().backward()
show("grad", head.weight.grad)
