import torch
import torch.nn as nn

from fixtures import fill, show, wave


class Contrast(nn.Module):
    def __init__(self):
        super().__init__()
        self.encode = nn.Linear(3, 2)
        self.register_buffer("bank", wave(4, 2))
        self.after = ["refresh"]

    @torch.no_grad()
    def refresh(self, keys):
        self.bank.index_copy_(0, torch.arange(len(keys)), keys)

    def forward(self, x):
        keys = self.encode(x)
        scores = torch.einsum("nc,kc->nk", [keys, self.bank])
        for name in self.after:
            getattr(self, name)(keys)
        return scores.logsumexp(1).mean()


model = Contrast()
fill(model)
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
for step in range(3):
    optimizer.zero_grad()
    loss = model(wave(2, 3, phase=step))
    loss.backward()
    optimizer.step()
    show("loss", loss)
show("bank", model.bank)
