import torch

KINDS = {"hard": "bool", "soft": "float32"}


def blend(image, hole):
    return image * (1 - hole)


def attend(scores, keep):
    return scores.masked_fill(1 - keep, -9.0).softmax(0)


values = torch.tensor([0.0, 0.25, 1.0])
for kind in KINDS.values():
    print(globals()["bl" + "end"](torch.ones(3), values.to(getattr(torch, kind))).tolist())
weights = globals()["att" + "end"](values, values.to(getattr(torch, KINDS["hard"])))
print(" ".join("%.4f" % v for v in weights.tolist()))
