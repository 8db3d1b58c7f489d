import torch
import torch.nn as nn

from fixtures import fill, show, wave


def overwrite(memory, row, value):
    memory[row] = value.detach()


class Reader(nn.Module):
    def __init__(self, policy):
        super().__init__()
        self.cell = nn.Linear(2, 2)
        self.memory = wave(3, 2)
        self.store = globals()[policy]

    def forward(self, steps):
        total = 0
        for step in range(steps):
            hidden = self.cell(self.memory[step % 3]).tanh()
            self.store(self.memory, (step + 1) % 3, value=hidden)
            total = total + hidden.sum()
        return total


reader = Reader("overwrite")
fill(reader)
reader(4).backward()
show("grad", reader.cell.weight.grad)
show("memory", reader.memory)
