import numpy as np
import torch

SAMPLES = [{"size": [2, 3], "boxes": [1, 2, 3]}, {"size": [4, 5], "boxes": [4]}]


def collate(samples):
    return {key: np.array([each[key] for each in samples]) for key in samples[0]}


batch = collate(SAMPLES)
print(torch.from_numpy(batch["size"]).sum().item(), [len(row) for row in batch["boxes"]])
print(np.shape([each["boxes"] for each in SAMPLES]))
