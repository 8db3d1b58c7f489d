import json

import torch

settings = json.loads('{"kind": "StepLR", "options": {"step_size": 1, "verbose": false}}')
optimizer = torch.optim.SGD([torch.ones(1, requires_grad=True)], lr=1.0)
schedule = getattr(torch.optim.lr_scheduler, settings["kind"])(optimizer, **settings["options"])
optimizer.step()
schedule.step()
print("%.4f" % schedule.get_last_lr()[0])
