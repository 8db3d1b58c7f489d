import torch
import torchmetrics


def _hits(preds, target, threshold):
    """Tells which predictions are right. They are labels, probabilities, or scores by class."""
    if preds.shape[0] > 1:
        preds, target = preds.squeeze(), target.squeeze()
    if preds.dim() > target.dim():
        preds = preds.argmax(1)
    elif preds.is_floating_point():
        preds = preds >= threshold
    if preds.shape != target.shape:
        raise ValueError("the predictions and the targets differ in shape")
    return preds.long() == target.long()


def accuracy(preds, target, *, threshold=0.5, num_classes=None):
    """Gives the share of right predictions, and tells the task from the inputs."""
    return _hits(preds, target, threshold).float().mean()


class Accuracy(torchmetrics.Metric):
    """Keeps the share of right predictions, and tells the task from the inputs."""

    full_state_update = False

    def __init__(self, threshold=0.5, *, num_classes=None, compute_on_step=True, **options):
        super().__init__(**options)
        self.threshold = threshold
        for count in ("correct", "total"):
            self.add_state(count, torch.tensor(0), "sum")

    def update(self, preds, target):
        hits = _hits(preds, target, self.threshold)
        self.correct = self.correct + hits.sum()
        self.total = self.total + hits.numel()

    def compute(self):
        return self.correct / self.total
