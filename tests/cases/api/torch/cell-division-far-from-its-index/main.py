import json

import torch

RECORD = json.loads('{"kind": "int64", "cells": [23, 7, 14], "width": 4, "height": 3}')


def locate(record):
    cells = torch.tensor(record["cells"], dtype=getattr(torch, record["kind"]))
    plane = cells / (record["width"] * record["height"])
    line = cells / record["width"]
    return {"offset": plane * 2 + line, "share": cells.float() / 24}


def pick(table, **where):
    return table[where["offset"]] * where["share"]


print(" ".join("%.4f" % v for v in pick(torch.arange(10.0).sin(), **locate(RECORD)).tolist()))
