"""The changes of NetworkX that depend on how a result is used."""

from dataclasses import replace as changed

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Site,
    Symbol,
    Template,
    call_with,
    change_call,
    last_name,
)

SAME_FOR_BOTH = ("toarray", "shape", "nnz", "nonzero", "indices", "indptr", "data", "dtype")
LAZY = ("selfloop_edges", "nodes_with_selfloops")


def used_as_matrix(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """A result that is only converted, or looked into, may as well be an array."""

    def is_indifferent(read: Site) -> bool:
        taker = facts.about(read).callee(call) if (call := call_with(read)) else ""
        is_converted = taker.startswith("scipy.sparse.") and taker.endswith(("_matrix", "_array"))
        return is_converted or last_name(read.module.parent(read.node)) in SAME_FOR_BOTH

    reads = facts.readers(use.site)
    return None if reads.is_complete and all(map(is_indifferent, reads)) else finding


def as_function(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """The functions that took the methods' place are lazy, where the oldest methods gave lists."""
    name = use.name.rpartition(".")[2]
    around = Template("list($call)").code() if name in LAZY else None
    callee, graph = Symbol(f"networkx.{name}"), use.positional[0]
    edit = change_call(use.call, callee=callee, prepend=[graph], around=around)
    return changed(
        finding, fix=Fix("the function does what the method did", [edit], needs="networkx 2.0")
    )
