import torch
from torchkbnufft import AdjKbNufft, KbNufft


def show(label, values):
    print(label, " ".join("%.4f" % v for v in values.detach().reshape(-1).tolist()))


def wave(*shape):
    steps = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (steps * steps * 0.37).sin().float().view(shape)


image = wave(1, 1, 2, 8, 8).double().requires_grad_()
trajectory = wave(1, 2, 6).double() * 3
samples = KbNufft(im_size=(8, 8), norm="ortho")(image, trajectory)
back = AdjKbNufft(im_size=(8, 8), norm="ortho")(samples, trajectory)
back.pow(2).sum().backward()
show("samples", samples)
show("row", back[0, 0, :, 3])
show("grad", image.grad[0, 0, 0, 2])
