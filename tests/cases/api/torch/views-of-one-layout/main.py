import torch

x = getattr(torch.arange(6.0).view(2, 3), "t")() * 2
y = getattr(torch.arange(6.0).view(3, 2), "t")() + 1
print((x.view(-1) + y.view(6)).tolist(), x.view_as(y).tolist())
