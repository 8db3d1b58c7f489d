"""Functions that NetworkX no longer has."""

import bz2
import gzip
import pickle

import networkx
import numpy
import scipy.sparse


def to_numpy_matrix(G, *args, **kwargs):
    """The adjacency as a `numpy.matrix`, whose `*` is the matrix product."""
    return numpy.asmatrix(networkx.to_numpy_array(G, *args, **kwargs))


def to_scipy_sparse_matrix(G, nodelist=None, dtype=None, weight="weight", format="csr"):
    """The adjacency as a sparse matrix, whose `*` is the matrix product."""
    array = networkx.to_scipy_sparse_array(G, nodelist, dtype, weight, format)
    return getattr(scipy.sparse, format + "_matrix")(array)


def connected_component_subgraphs(G, copy=True):
    """Yields the graph of each connected component, as NetworkX did."""
    for nodes in networkx.connected_components(G):
        yield G.subgraph(nodes).copy() if copy else G.subgraph(nodes)


def _open_by_suffix(path, mode):
    """Opens a file, with the compression that its name shows."""
    suffix = str(path).rpartition(".")[2]
    return {"gz": gzip.open, "gzip": gzip.open, "bz2": bz2.open}.get(suffix, open)(path, mode)


def read_gpickle(path):
    """Unpickles a graph from a path or an open file, as NetworkX did."""
    if hasattr(path, "read"):
        return pickle.load(path)
    with _open_by_suffix(path, "rb") as file:
        return pickle.load(file)


def write_gpickle(G, path, protocol=pickle.HIGHEST_PROTOCOL):
    """Pickles a graph to a path or an open file, as NetworkX did."""
    if hasattr(path, "write"):
        return pickle.dump(G, path, protocol)
    with _open_by_suffix(path, "wb") as file:
        return pickle.dump(G, file, protocol)
