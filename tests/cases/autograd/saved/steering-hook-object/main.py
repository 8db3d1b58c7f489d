import torch.nn as nn

from fixtures import fill, show, wave


class Steer:
    def __init__(self, how):
        self.how = how

    def __call__(self, module, inputs, output):
        if module.training:
            getattr(output, self.how)(0.25)


net = nn.Sequential(nn.Linear(3, 4), nn.Softmax(dim=1), nn.Linear(4, 2))
fill(net)
kept = []
net[1].register_forward_hook(lambda module, inputs, output: kept.append(output))
net[1].register_forward_hook(Steer("add_"))
loss = net(wave(4, 3)).pow(2).sum()
loss.backward()
show("kept", kept[0])
show("grad", net[0].weight.grad)
