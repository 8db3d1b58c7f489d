import torch

history = torch.arange(6.0)
getattr(history[1:], "copy" + "_")(history[:-1])
print(history.tolist())
