"""Prints the loss and the size of the gradient after each `backward`."""

import numpy as np
import torch

from harness import after_init, say


def _after_backward(action):
    backward = torch.Tensor.backward

    def watched(self, *args, **kwargs):
        backward(self, *args, **kwargs)
        action(self)

    torch.Tensor.backward = watched


def _gradient_norm(weights):
    gradients = [weight.grad for weight in weights if weight.grad is not None]
    return sum(float(each.detach().double().pow(2).sum()) for each in gradients) ** 0.5


def _leaves(loss):
    seen, pending = set(), [loss.grad_fn]
    while pending:
        node = pending.pop()
        if node is not None and node not in seen:
            seen.add(node)
            pending.extend(parent for parent, _ in node.next_functions)
            if hasattr(node, "variable"):
                yield node.variable


def watch_gradients(weights=None):
    """Reports on these weights, or on every one that the loss depends on."""

    def report(loss):
        norm = _gradient_norm(_leaves(loss) if weights is None else weights)
        say("loss, gradient norm:", loss.detach().sum(), norm)

    _after_backward(report)


def watch_optimizers():
    """Reports on the weights of all optimizers, and the newest one's rate, as logarithms.

    Returns the list of optimizers. A driver clears it before it starts another script.
    """
    optimizers = []
    after_init(torch.optim.Optimizer, optimizers.append)

    def report(loss):
        groups = [group for each in optimizers for group in each.param_groups]
        norm = _gradient_norm(weight for group in groups for weight in group["params"])
        rate = optimizers[-1].param_groups[0]["lr"] + 1e-12
        say("loss, log gradient norm, log rate:", loss.detach().sum(), np.log(norm), np.log(rate))

    _after_backward(report)
    return optimizers
