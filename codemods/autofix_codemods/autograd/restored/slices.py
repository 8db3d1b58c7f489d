"""Splits whose pieces may be written in place."""


def chunk_as_slices(tensor, chunks, dim=0):
    """Like `chunk`, but the pieces may be written in place."""
    start, slices = 0, []
    for piece in tensor.chunk(chunks, dim):
        slices.append(tensor.narrow(dim, start, piece.size(dim)))
        start += piece.size(dim)
    return tuple(slices)


def split_as_slices(tensor, split_size, dim=0):
    """Like `split`, but the pieces may be written in place."""
    start, slices = 0, []
    for piece in tensor.split(split_size, dim):
        slices.append(tensor.narrow(dim, start, piece.size(dim)))
        start += piece.size(dim)
    return tuple(slices)


def unbind_as_slices(tensor, dim=0):
    """Like `unbind`, but the pieces may be written in place."""
    return tuple(tensor.select(dim, index) for index in range(tensor.size(dim)))


def as_slices(pieces):
    """The same views, each made by a call of its own, so that it may be written in place."""
    return tuple(
        piece._base.as_strided(piece.size(), piece.stride(), piece.storage_offset())
        for piece in pieces
    )
