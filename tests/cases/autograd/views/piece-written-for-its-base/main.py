import torch.nn as nn

from fixtures import fill, show, wave

head = nn.Linear(3, 4)
fill(head)
boxes = head(wave(4, 3))
centres, sizes = boxes.split(2, dim=1)
getattr(sizes, "mul" + "_")(3.0)
loss = boxes.pow(2).sum()
loss.backward()
show("loss", loss)
show("grad", head.weight.grad)
