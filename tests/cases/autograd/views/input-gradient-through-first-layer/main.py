import functools

import torch.nn as nn

from fixtures import fill, show, wave

activation = functools.partial(getattr(nn, "ReLU"), inplace=True)
net = nn.Sequential(activation(), nn.Linear(3, 1))
fill(net)
image = wave(2, 3).requires_grad_()
net(image).sum().backward()
show("saliency", image.grad)
