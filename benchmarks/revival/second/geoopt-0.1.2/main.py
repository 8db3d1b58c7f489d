import geoopt
import torch


def show(label, values):
    print(label, " ".join("%.4f" % v for v in values.detach().reshape(-1).tolist()))


def wave(*shape):
    steps = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (steps * steps * 0.37).sin().float().view(shape)


for manifold in (geoopt.Stiefel(canonical=True), geoopt.Stiefel(canonical=False), geoopt.Sphere()):
    point = geoopt.ManifoldParameter(manifold.projx(wave(4, 2)), manifold=manifold)
    optimizer = geoopt.optim.RiemannianAdam([point], lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        (point - 0.5).pow(2).sum().backward()
        optimizer.step()
    show("point", point)
