"""What the drivers of the copied model files do with a model."""

import tempfile

import torch

IDS = torch.tensor([[3, 7, 11, 5, 9, 2], [4, 9, 6, 2, 1, 1]])
MASK = (IDS != 1).long()
TOKENS = IDS.roll(1, 1).clone()
CLASSES = torch.tensor([1, 0])


def fill(model):
    for name, parameter in model.named_parameters():
        steps = (torch.arange(parameter.numel()) ** 2 % 101).double()
        parameter.data.copy_(0.4 * torch.sin(steps + sum(name.encode())).view_as(parameter))
    return model.eval()


def trial(model, **inputs):
    """Three SGD steps, then a save and a reload."""
    model = fill(model)
    print(type(model).__name__, "parameters", len(list(model.parameters())))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        loss = model(**inputs)[0]
        loss.backward()
        optimizer.step()
        print("loss %.6f" % loss.item())
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        model = type(model).from_pretrained(folder).eval()
    print("reloaded", len(list(model.parameters())), "loss %.6f" % model(**inputs)[0].item())
    return model


def generate(model):
    prompt = IDS[:1, :4]
    for beams in (1, 3):
        tokens = model.generate(prompt, max_length=9, min_length=9, num_beams=beams)
        print("beams", beams, tokens[0].tolist())
