import torch

batch = {"present": torch.tensor([1, 0, 1], dtype=getattr(torch, "uint" + "8"))}
STAGES = {"hide": lambda scores, absent: scores.masked_fill(absent[None], 0.0)}
for stage in STAGES:
    print(STAGES[stage](torch.tensor([[1.0, 2.0, 3.0]]), ~batch["present"]).tolist())
