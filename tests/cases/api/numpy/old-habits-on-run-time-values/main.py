import json
import random

import numpy as np

settings = json.loads('{"points": 3.0, "axis": 1}')
tools = {"rows": lambda: (np.ones(2) * n for n in range(2)), "cut": slice, "pool": frozenset}
grid = np.linspace(0, 1, settings["points"])
table = np.vstack(tools["rows"]())
index = [tools["cut"](None)] * table.ndim
index[settings["axis"]] = 0
print(grid.tolist(), table[index].tolist())
best = getattr(np, "flatnonzero")(grid > 0.7)
print("best %d" % best, float(grid[best]))
print(random.sample(tools["pool"]([7]), 1))
