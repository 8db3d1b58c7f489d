import json

import torch
import torch.nn as nn

from fixtures import fill, show, wave

settings = json.loads('{"adam": {"lr": 0.1, "betas": [0, 0.9]}, "real": 1, "loss": "BCELoss"}')
critic = nn.Sequential(nn.Linear(3, 1), nn.Sigmoid())
fill(critic)
optimizer = torch.optim.Adam(critic.parameters(), **settings["adam"])
measure = getattr(nn, settings["loss"])()
for _ in range(2):
    wanted = torch.full((4, 1), settings["real"])
    results = {"error": measure(critic(wave(4, 3)), wanted)}
    results["error"].backward()
    optimizer.step()
    print("%.4f" % results["error"][0])
