import torch


def halve(values):
    return values / 2


def limit(values, most):
    return values.clamp_(max=most)


data = {kind: torch.tensor([3, 9], dtype=getattr(torch, kind)) for kind in ("long", "float")}
steps = {"half": lambda x: halve(x), "limit": lambda x: limit(x.clone(), data["float"][0] / 2)}
for step in steps.values():
    print(torch.arange(5.0).take(step(data["long"])).tolist())
print(halve(data["float"]).tolist(), limit(data["float"], 3.5).tolist())
