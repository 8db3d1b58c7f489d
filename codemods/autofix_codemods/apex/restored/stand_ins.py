"""Stand-ins for parts of apex."""

import contextlib

import torch


class amp:
    """Takes the calls of `apex.amp`, and computes in float32 as its level `O0` did."""

    @staticmethod
    def initialize(models, optimizers=None, *args, **kwargs):
        return models if optimizers is None else (models, optimizers)

    @classmethod
    def init(cls, *args, **kwargs):
        return cls

    @staticmethod
    @contextlib.contextmanager
    def scale_loss(loss, *args, **kwargs):
        yield loss

    @staticmethod
    def master_params(optimizer):
        return (each for group in optimizer.param_groups for each in group["params"])

    @staticmethod
    def state_dict():
        return {}

    @staticmethod
    def load_state_dict(state):
        pass

    @staticmethod
    def float_function(function):
        return function

    half_function = promote_function = float_function
    disable_casts = contextlib.ExitStack


def FusedAdam(params, lr=1e-3, *, adam_w_mode=True, weight_decay=0.0, **options):
    """Gives torch's Adam with the defaults of apex, whose weight decay is decoupled."""
    options.pop("set_grad_none", None)
    if not options.pop("bias_correction", True):
        raise ValueError("torch's Adam always corrects the bias")
    optimizer = torch.optim.AdamW if adam_w_mode else torch.optim.Adam
    return optimizer(params, lr, weight_decay=weight_decay, **options)
