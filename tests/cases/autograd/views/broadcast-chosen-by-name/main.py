import torch
import torch.nn as nn

from fixtures import fill, show, wave


class Queries(nn.Module):
    def __init__(self, spread):
        super().__init__()
        self.base = nn.Linear(2, 3)
        self.spread = spread

    def forward(self, context):
        start = self.base(torch.ones(1, 2))
        queries = getattr(start, self.spread)(len(context), 3)
        queries += context
        return queries * start


queries = Queries("expand")
fill(queries)
queries(wave(4, 3)).sum().backward()
show("grad", queries.base.weight.grad)
