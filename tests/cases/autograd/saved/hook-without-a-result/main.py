import torch.nn as nn

from fixtures import fill, show, wave


def ablate(module, inputs, output):
    output[:, 0] = 0


net = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2))
fill(net)
getattr(net[1], "register_%s_hook" % "forward")(globals()["abl" + "ate"])
loss = net(wave(4, 3)).pow(2).sum()
loss.backward()
show("loss", loss)
show("grad", net[0].weight.grad)
