import torch
from sinkhorn_transformer import SinkhornTransformer


def show(label, values):
    print(label, " ".join("%.4f" % v for v in values.detach().reshape(-1).tolist()))


def wave(*shape):
    steps = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (steps * steps * 0.37).sin().float().view(shape)


def fill(model):
    for index, (_, parameter) in enumerate(sorted(model.named_parameters())):
        parameter.data = (wave(*parameter.shape) + index).sin() * 0.5
    return model


model = fill(SinkhornTransformer(dim=8, heads=2, depth=1, bucket_size=4, max_seq_len=16, causal=True))
x = wave(1, 16, 8).requires_grad_()
y = model(x)
y.pow(2).mean().backward()
show("output", y[0, -1])
show("grad", x.grad[0, 3])
