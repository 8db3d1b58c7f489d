import torch
import torch.nn as nn

from fixtures import fill, show, wave


class Logger:
    def note(self, batch):
        *_, mask = batch
        mask.logical_not_()

    def close(self, batch):
        print("kept", batch[1].tolist())


class Pool(nn.Module):
    def __init__(self):
        super().__init__()
        self.score = nn.Linear(3, 1)

    def forward(self, x, mask=None):
        return self.score(x).squeeze(1).masked_fill(mask, 0.0).sum()


pool, logger = Pool(), Logger()
fill(pool)
batch = wave(3, 3), torch.tensor([True, False, False])
loss = pool(*batch)
vars(Logger)["note"](logger, batch)
loss.backward()
vars(Logger)["close"](logger, batch)
show("grad", pool.score.weight.grad)
