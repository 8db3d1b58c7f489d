import numpy as np
import torch
import torch.nn.functional as F

from model import Classifier

torch.manual_seed(0)
features = np.random.RandomState(0).randn(32, 6, 8).astype(np.float)
x = torch.from_numpy(features).float()
labels = (x[:, 0, 0] > 0).long()
padding = torch.arange(6).expand(32, 6) >= 5

model = Classifier(width=8, classes=2)
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
for step in range(41):
    optimizer.zero_grad()
    loss = F.cross_entropy(model(x, padding), labels)
    loss.backward()
    optimizer.step()
    if step % 20 == 0:
        print("step %d: loss %.4f" % (step, loss.item()))
