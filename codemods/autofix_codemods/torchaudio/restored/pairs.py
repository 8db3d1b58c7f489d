"""Functions of spectra whose last axis holds the real and the imaginary part."""

import torch


def complex_norm(complex_tensor, power=1.0):
    """The magnitudes of real pairs, or of the complex numbers that took their place."""
    pairs = torch.view_as_real(complex_tensor) if complex_tensor.is_complex() else complex_tensor
    return pairs.square().sum(-1) ** (power / 2)


def angle(complex_tensor):
    """The phases of real pairs, or of the complex numbers that took their place."""
    pairs = torch.view_as_real(complex_tensor) if complex_tensor.is_complex() else complex_tensor
    real, imaginary = pairs.unbind(-1)
    return torch.atan2(imaginary, real)


def magphase(complex_tensor, power=1.0):
    """The magnitudes and the phases of a spectrum."""
    return complex_norm(complex_tensor, power), angle(complex_tensor)
