"""The Fourier transforms as they were before torch had complex tensors."""

import torch


def _fft(input, signal_ndim, normalized=False):
    """`torch.fft` as it was: complex numbers are real pairs on the last axis."""
    signal = torch.view_as_complex(input.contiguous())
    axes, norm = tuple(range(-signal_ndim, 0)), "ortho" if normalized else None
    return torch.view_as_real(torch.fft.fftn(signal, dim=axes, norm=norm))


def _ifft(input, signal_ndim, normalized=False):
    """`torch.ifft` as it was: complex numbers are real pairs on the last axis."""
    signal = torch.view_as_complex(input.contiguous())
    axes, norm = tuple(range(-signal_ndim, 0)), "ortho" if normalized else None
    return torch.view_as_real(torch.fft.ifftn(signal, dim=axes, norm=norm))


def _rfft(input, signal_ndim, normalized=False, onesided=True):
    """`torch.rfft` as it was: complex numbers are real pairs on the last axis."""
    transform = torch.fft.rfftn if onesided else torch.fft.fftn
    axes, norm = tuple(range(-signal_ndim, 0)), "ortho" if normalized else None
    return torch.view_as_real(transform(input.contiguous(), dim=axes, norm=norm))


def _irfft(input, signal_ndim, normalized=False, onesided=True, signal_sizes=None):
    """`torch.irfft` as it was: it takes real pairs, and gives an odd length by default."""
    spectrum = torch.view_as_complex(input.contiguous())
    sizes = list(signal_sizes or spectrum.shape[-signal_ndim:])
    if onesided and not signal_sizes:
        sizes[-1] = 2 * sizes[-1] - 1
    read, norm = spectrum.detach().clone(), "ortho" if normalized else None
    if signal_ndim > 1 and not input.is_cuda:
        # A CPU read only the top half of the columns that are their own mirror image.
        axes, half = tuple(range(1 - signal_ndim, 0)), sizes[-2] // 2 + 1
        for column in {0, 0 if sizes[-1] % 2 else sizes[-1] // 2}:
            mirrored = read[..., column].flip(axes).roll([1] * len(axes), axes).conj()
            read[..., half:, column] = mirrored[..., half:]
    # The gradient also reached the entries that were not read.
    whole = (torch.fft.irfftn if onesided else torch.fft.ifftn)(spectrum, s=sizes, norm=norm).real
    return torch.fft.irfftn(read, s=sizes, norm=norm) + (whole - whole.detach())


def stft_by_dtype(*args, return_complex=None, **kwargs):
    """A real signal gives real pairs, as `torch.stft` did, and a complex one a complex result."""
    if return_complex is None:
        given = [*args, *kwargs.values()]
        return_complex = any(torch.is_tensor(each) and each.is_complex() for each in given)
    spectrum = torch.stft(*args, return_complex=True, **kwargs)
    return spectrum if return_complex else torch.view_as_real(spectrum)


def as_complex(spectrum):
    """Real pairs become complex numbers, and a complex tensor passes unchanged."""
    return spectrum if spectrum.is_complex() else torch.view_as_complex(spectrum.contiguous())
