import torch
import torch.nn as nn

from fixtures import fill, show, wave


class Relabel:
    def on_loss(self, state):
        state["batch"]["classes"].clamp_(max=1)


class Loop:
    def __init__(self, model, callbacks):
        self.model, self.callbacks, self.criterion = model, callbacks, nn.CrossEntropyLoss()

    def fire(self, event, **state):
        for callback in self.callbacks:
            getattr(callback, "on_" + event)(state)

    def step(self, batch):
        loss = self.criterion(input=self.model(batch["x"]), target=batch["classes"])
        self.fire("loss", batch=batch)
        loss.backward()
        return loss


model = nn.Linear(3, 4)
fill(model)
loop = Loop(model, [Relabel()])
batch = {"x": wave(4, 3), "classes": torch.tensor([3, 0, 2, 1])}
for _ in range(2):
    show("loss", loop.step(batch))
show("grad", model.bias.grad)
print(batch["classes"].tolist())
