import torch.nn as nn

from fixtures import fill, show, wave


def damp(row, index):
    row *= 1 / (index + 1)


def each_row(tensor, name):
    for index, row in enumerate(tensor):
        globals()[name](row, index)
    return tensor


head = nn.Linear(3, 2)
fill(head)
loss = each_row(head(wave(3, 3)), "damp").sum()
loss.backward()
show("loss", loss)
show("grad", head.weight.grad)
