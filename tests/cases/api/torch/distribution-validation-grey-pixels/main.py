import torch
from torch.distributions import Bernoulli, Independent


def decode(logits):
    return Independent(Bernoulli(logits=logits), 1)


pixels = torch.linspace(0, 1, 6).view(2, 3)
print("%.4f" % decode(pixels * 2 - 0.5).log_prob(pixels).sum().item())
