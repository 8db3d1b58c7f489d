import torch
from pyhessian import hessian


def show(label, values):
    print(label, " ".join("%.4f" % v for v in values.detach().reshape(-1).tolist()))


def wave(*shape):
    steps = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (steps * steps * 0.37).sin().float().view(shape)


def fill(model):
    for index, (_, parameter) in enumerate(sorted(model.named_parameters())):
        parameter.data = (wave(*parameter.shape) + index).sin() * 0.5
    return model


model = fill(torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Tanh(), torch.nn.Linear(2, 2)))
data = wave(8, 2), torch.arange(8) % 2
curvature = hessian(model, torch.nn.CrossEntropyLoss(), data=data, cuda=False)
torch.manual_seed(0)
show("top", torch.tensor(curvature.eigenvalues(maxIter=300, tol=1e-7)[0]))
values, weights = curvature.density(iter=4)
pairs = sorted(zip(map(float, values[0]), map(float, weights[0])))
show("density", torch.tensor(pairs))
