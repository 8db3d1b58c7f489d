"""Division as it was when integer tensors gave integers."""

import torch


def divide_by_dtype(dividend, divisor):
    """Integer tensors give integers, as they did with `/`, and anything else the fraction."""
    if torch.is_tensor(dividend) and not torch.result_type(dividend, divisor).is_floating_point:
        return torch.div(dividend, divisor, rounding_mode="trunc")
    return dividend / divisor


def divide_by_dtype_(target, divisor):
    """Divides as `/=` did: integer tensors are truncated, and anything else gets the fraction."""
    if torch.is_tensor(target) and not (target.is_floating_point() or target.is_complex()):
        return target.div_(divisor, rounding_mode="trunc")
    target /= divisor
    return target
