import json

import torch

criterion = torch.nn.BCELoss()
scores, labels = map(torch.tensor, json.loads("[[[0.2], [0.7]], [0.0, 1.0]]"))
print("%.4f" % criterion(scores, labels).item())
