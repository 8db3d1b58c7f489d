import torch
import torch.nn as nn

from fixtures import fill, show

STARTS = {name: lambda: torch.zeros((), requires_grad=True) for name in ["l2"]}
net, average = nn.Linear(2, 1), nn.Linear(2, 1)
fill(net)
penalty = STARTS["l2"]()
for weight in net.parameters():
    penalty += weight.norm()
penalty.backward()
for slow, fast in zip(average.parameters(), net.parameters()):
    getattr(slow, "copy" + "_")(fast)
show("grad", net.weight.grad)
show("average", average.weight)
