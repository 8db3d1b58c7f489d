import torch
from e2cnn import gspaces, nn


def show(label, values):
    print(label, " ".join("%.4f" % v for v in values.detach().reshape(-1).tolist()))


def wave(*shape):
    steps = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (steps * steps * 0.37).sin().float().view(shape)


def fill(model):
    for index, (_, parameter) in enumerate(sorted(model.named_parameters())):
        parameter.data = (wave(*parameter.shape) + index).sin() * 0.5
    return model


space = gspaces.Rot2dOnR2(N=4)
scalars, regular = nn.FieldType(space, [space.trivial_repr]), nn.FieldType(space, [space.regular_repr] * 2)
layers = nn.R2Conv(scalars, regular, 3), nn.InnerBatchNorm(regular), nn.ReLU(regular), nn.GroupPooling(regular)
model = fill(nn.SequentialModule(*layers))
image = wave(2, 1, 5, 5).requires_grad_()
pooled = model(nn.GeometricTensor(image, scalars)).tensor
pooled.pow(2).mean().backward()
show("pooled", pooled[0, :, 1])
show("grad", image.grad[0, 0, 2])
