import torch

state = {"counts": torch.tensor([7, -7, 4], dtype=getattr(torch, "int" + "64"))}
state["counts"] /= 2
print(state["counts"].tolist())
