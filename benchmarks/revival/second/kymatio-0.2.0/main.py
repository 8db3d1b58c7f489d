import torch
from kymatio.torch import Scattering1D, Scattering2D


def show(label, values):
    print(label, " ".join("%.4f" % v for v in values.detach().reshape(-1).tolist()))


def wave(*shape):
    steps = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (steps * steps * 0.37).sin().float().view(shape)


signal = wave(1, 64).requires_grad_()
coefficients = Scattering1D(J=3, shape=64, Q=2)(signal)
coefficients.sum().backward()
show("1d", coefficients.mean(2))
show("grad", signal.grad[0, :8])
show("2d", Scattering2D(J=1, shape=(8, 8), L=2)(wave(1, 8, 8)).mean((2, 3)))
