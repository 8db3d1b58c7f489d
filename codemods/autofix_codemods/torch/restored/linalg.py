"""The linear algebra functions that torch no longer has."""

import collections

import torch

_Solve = collections.namedtuple("_Solve", "solution LU")


def _solve(input, A):
    """`torch.solve` as it was: the right-hand sides come first, and are always matrices."""
    input = input[:, None] if input.dim() == 1 else input
    batch = torch.broadcast_shapes(input.shape[:-2], A.shape[:-2])
    solution = torch.linalg.solve(A, input.expand(batch + input.shape[-2:]))
    factors = torch.linalg.lu_factor(A.detach())[0]
    return _Solve(solution, factors.expand(batch + A.shape[-2:]))


def _solution(b, A):
    """Solves `A @ x = b`. Unlike `torch.linalg.solve`, it never reads `b` as a batch of vectors."""
    b = b[:, None] if b.dim() == 1 else b
    return torch.linalg.solve(A, b[(None,) * (A.dim() - b.dim())])


_Lstsq = collections.namedtuple("_Lstsq", "solution QR")


def _lstsq(input, A):
    """`torch.lstsq` as it was: the targets come first, and residual rows follow the solution."""
    targets = input.reshape(len(input), -1)
    solution = torch.linalg.lstsq(A, targets, driver="gels").solution
    if A.size(0) < A.size(1):
        return _Lstsq(solution, torch.geqrf(A.detach().t())[0].t())
    factors, scales = torch.geqrf(A.detach())
    residuals = torch.ormqr(factors, scales, targets.detach(), transpose=True)[A.size(1) :]
    return _Lstsq(torch.cat([solution, residuals]), factors)


_Symeig = collections.namedtuple("_Symeig", "eigenvalues eigenvectors")


def _symeig(input, eigenvectors=False, upper=True):
    """`torch.symeig` as it was: it reads the upper triangle, and always returns a pair."""
    triangle = "U" if upper else "L"
    if eigenvectors:
        return _Symeig(*torch.linalg.eigh(input, UPLO=triangle))
    return _Symeig(torch.linalg.eigvalsh(input, UPLO=triangle), input.new_empty(0))


_Eig = collections.namedtuple("_Eig", "eigenvalues eigenvectors")


def _eig(input, eigenvectors=False):
    """`torch.eig` as it was: a real matrix gives real pairs and real columns."""
    values, vectors = torch.linalg.eig(input)
    if not input.is_complex():
        # Conjugate vectors share two columns: the real part, then the imaginary part.
        vectors = torch.where(values.imag < 0, -vectors.imag, vectors.real)
        values = torch.view_as_real(values)
    return _Eig(values, vectors if eigenvectors else input.new_empty(0))
