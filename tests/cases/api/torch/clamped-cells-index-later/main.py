import json

import torch

size = json.loads('{"kind": "long", "last": 3.0}')


def inside(cells):
    return {"cells": torch.clamp(cells, min=0, max=size["last"])}


def read(table, cells):
    return table.gather(0, cells.view(-1))


cells = getattr(torch.tensor([[7.5], [1.5]]), size["kind"])()
print(read(torch.arange(4.0), **inside(cells)).tolist())
