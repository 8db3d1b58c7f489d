import torch
from ignite.engine import create_supervised_evaluator, create_supervised_trainer
from ignite.metrics import Accuracy, Loss, TopKCategoricalAccuracy


def show(label, values):
    print(label, " ".join("%.4f" % v for v in values.detach().reshape(-1).tolist()))


def wave(*shape):
    steps = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (steps * steps * 0.37).sin().float().view(shape)


def fill(model):
    for index, (_, parameter) in enumerate(sorted(model.named_parameters())):
        parameter.data = (wave(*parameter.shape) + index).sin() * 0.5
    return model


model = fill(torch.nn.Linear(3, 4))
batches = [(wave(6, 3) * step, torch.arange(6) % 4) for step in (1, 2)]
loss = torch.nn.CrossEntropyLoss()
create_supervised_trainer(model, torch.optim.SGD(model.parameters(), 0.3), loss).run(batches, 3)
metrics = {"accuracy": Accuracy(), "loss": Loss(loss), "top2": TopKCategoricalAccuracy(2)}
state = create_supervised_evaluator(model, metrics).run(batches)
show("metrics", torch.tensor([state.metrics[name] for name in sorted(metrics)]))
