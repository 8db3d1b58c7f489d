"""Functions that behave as removed ones did, for uses that no single new call can serve."""

from __future__ import annotations

from dataclasses import dataclass

from autofix.codemod import Definition

_SOLVE = '''\
_Solve = collections.namedtuple("_Solve", "solution LU")


def _solve(input, A):
    """`torch.solve` as it was: the right-hand sides come first, and are always matrices."""
    input = input[:, None] if input.dim() == 1 else input
    batch = torch.broadcast_shapes(input.shape[:-2], A.shape[:-2])
    solution = torch.linalg.solve(A, input.expand(batch + input.shape[-2:]))
    factors = torch.linalg.lu_factor(A.detach())[0]
    return _Solve(solution, factors.expand(batch + A.shape[-2:]))'''

_SOLUTION = '''\
def _solution(b, A):
    """Solves `A @ x = b`. Unlike `torch.linalg.solve`, it never reads `b` as a batch of vectors."""
    b = b[:, None] if b.dim() == 1 else b
    return torch.linalg.solve(A, b[(None,) * (A.dim() - b.dim())])'''

_LSTSQ = '''\
_Lstsq = collections.namedtuple("_Lstsq", "solution QR")


def _lstsq(input, A):
    """`torch.lstsq` as it was: the targets come first, and residual rows follow the solution."""
    targets = input.reshape(len(input), -1)
    solution = torch.linalg.lstsq(A, targets, driver="gels").solution
    if A.size(0) < A.size(1):
        return _Lstsq(solution, torch.geqrf(A.detach().t())[0].t())
    factors, scales = torch.geqrf(A.detach())
    residuals = torch.ormqr(factors, scales, targets.detach(), transpose=True)[A.size(1) :]
    return _Lstsq(torch.cat([solution, residuals]), factors)'''

_SYMEIG = '''\
_Symeig = collections.namedtuple("_Symeig", "eigenvalues eigenvectors")


def _symeig(input, eigenvectors=False, upper=True):
    """`torch.symeig` as it was: it reads the upper triangle, and always returns a pair."""
    triangle = "U" if upper else "L"
    if eigenvectors:
        return _Symeig(*torch.linalg.eigh(input, UPLO=triangle))
    return _Symeig(torch.linalg.eigvalsh(input, UPLO=triangle), input.new_empty(0))'''

_EIG = '''\
_Eig = collections.namedtuple("_Eig", "eigenvalues eigenvectors")


def _eig(input, eigenvectors=False):
    """`torch.eig` as it was: a real matrix gives real pairs and real columns."""
    values, vectors = torch.linalg.eig(input)
    if not input.is_complex():
        # Conjugate vectors share two columns: the real part, then the imaginary part.
        vectors = torch.where(values.imag < 0, -vectors.imag, vectors.real)
        values = torch.view_as_real(values)
    return _Eig(values, vectors if eigenvectors else input.new_empty(0))'''

_FFT = '''\
def _NAME(input, signal_ndim, normalized=False):
    """`torch.NAME` as it was: complex numbers are real pairs on the last axis."""
    signal = torch.view_as_complex(input.contiguous())
    axes, norm = tuple(range(-signal_ndim, 0)), "ortho" if normalized else None
    return torch.view_as_real(torch.fft.NAMEn(signal, dim=axes, norm=norm))'''

_RFFT = '''\
def _rfft(input, signal_ndim, normalized=False, onesided=True):
    """`torch.rfft` as it was: complex numbers are real pairs on the last axis."""
    transform = torch.fft.rfftn if onesided else torch.fft.fftn
    axes, norm = tuple(range(-signal_ndim, 0)), "ortho" if normalized else None
    return torch.view_as_real(transform(input.contiguous(), dim=axes, norm=norm))'''

_IRFFT = '''\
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
    return torch.fft.irfftn(read, s=sizes, norm=norm) + (whole - whole.detach())'''


@dataclass(frozen=True)
class StandIn:
    definition: Definition
    needs: str


def _stand_in(name: str, source: str, needs: str) -> StandIn:
    imports = ["collections", "torch"] if "namedtuple" in source else ["torch"]
    return StandIn(Definition(f"_{name}", source.replace("NAME", name), imports), needs)


SOLUTION = Definition("_solution", _SOLUTION, ["torch"])
STAND_INS = {
    "solve": _stand_in("solve", _SOLVE, "torch 1.11"),
    "lstsq": _stand_in("lstsq", _LSTSQ, "torch 1.9"),
    "symeig": _stand_in("symeig", _SYMEIG, "torch 1.8"),
    "eig": _stand_in("eig", _EIG, "torch 1.9"),
    "fft": _stand_in("fft", _FFT, "torch 1.8"),
    "ifft": _stand_in("ifft", _FFT, "torch 1.8"),
    "rfft": _stand_in("rfft", _RFFT, "torch 1.8"),
    "irfft": _stand_in("irfft", _IRFFT, "torch 1.8"),
}
STAND_INS |= {"gesv": STAND_INS["solve"], "gels": STAND_INS["lstsq"]}
