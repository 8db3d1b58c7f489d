"""Labels, indices and masks are saved for backward, so no alias of them may be written before it.

Losses keep their targets, embeddings and indexing their indices, `masked_fill` its mask. The write
is often far away: in a logging function, a teacher model, or the next pass of a loop.

Example:
    - labels = batch["labels"]
    + labels = batch["labels"].clone()

Safety:
    The alias is cloned when nothing relies on seeing the write through another alias, or when a
    `.to(device)` after it would copy on a GPU anyway. Otherwise the saving operation gets the
    clone. A write before any save is left alone.

Source:
    https://pytorch.org/docs/1.3.1/autograd.html, "In-place operations on Tensors"
"""

from autofix.codemod import Fault, Finding, Note
from autofix_codemods.autograd._findings import fault_rule, finding, named


@fault_rule("saved-label-write", "saved label")
def check(fault: Fault) -> Finding:
    operation, notes, advice = named(fault.operation), [], ""
    message = f"{fault.subject} is written in place after {operation} saved it as {fault.role}"
    if fault.only_on_cpu:
        message += "; this fails on CPU only"
    if fault.later_loss:
        notes = [Note(fault.later_loss, "this loss gets the changed labels")]
        advice = (
            "On any device, this write also changes the labels that the loss then gets. "
            "The fix keeps that; if it is not meant, write to a copy on this line."
        )
    return finding(
        fault,
        message,
        f"{operation} saves the tensor here",
        "Write to a clone of the tensor, or move the write after backward.",
        notes,
        advice,
    )
