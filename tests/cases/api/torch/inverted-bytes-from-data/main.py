import torch


def hide(scores, batch):
    absent = ~batch["present"]
    return scores.masked_fill(mask=absent, value=0.0)


batch = {"present": torch.tensor([1, 0, 1], dtype=getattr(torch, "uint" + "8"))}
print(hide(torch.tensor([1.0, 2.0, 3.0]), batch).tolist())
