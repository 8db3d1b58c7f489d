"""A small attention classifier, written as one would have for PyTorch 1.4."""

import torch
import torch.nn.functional as F
from torch import _softmax_backward_data, nn


class MaskedSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx, scores, padding):
        output = torch.softmax(scores.masked_fill(padding, float("-inf")), -1)
        ctx.save_for_backward(output)
        return output

    @staticmethod
    def backward(ctx, grad):
        (output,) = ctx.saved_tensors
        return _softmax_backward_data(grad, output, -1, output), None


class Classifier(nn.Module):
    def __init__(self, width, classes):
        super().__init__()
        self.in_proj = nn.Linear(width, 3 * width, bias=False)
        self.q_bias = nn.Parameter(torch.zeros(width))
        self.dense = nn.Linear(width, width)
        self.head = nn.Linear(width, classes)

    def forward(self, x, padding):
        q, k, v = self.in_proj(x).chunk(3, dim=-1)
        q += self.q_bias
        weights = MaskedSoftmax.apply(q @ k.transpose(1, 2), padding[:, None, :])
        hidden = F.relu(self.dense(weights @ v))
        hidden += x
        return self.head(hidden.mean(1))
