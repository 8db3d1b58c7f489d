"""A `DataLoader` without workers loads its batches while the model waits.

With `num_workers` above zero, other processes prepare the next batches in the meantime.

Example:
    - loader = DataLoader(dataset, batch_size=64)
    + loader = DataLoader(dataset, batch_size=64, num_workers=4)

Safety:
    No edit is made: workers draw other random numbers, and need a dataset that can be pickled.

Source:
    The documentation of `DataLoader`. No release changed this.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, bind, rule

NAMES = ("torch.utils.data.DataLoader", "torch.utils.data.dataloader.DataLoader")
SIGNATURE = (
    "dataset, batch_size=, shuffle=, sampler=, batch_sampler=, num_workers=, *args, **kwargs"
)


@rule("loader-without-workers", group="deprecated", on=ast.Call, triggers=["DataLoader"])
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = bind(call, SIGNATURE) if facts.library_name(call.func) in NAMES else None
    if given and given.literal("num_workers", 0) == 0:
        advice = "Set `num_workers` above 0 if loading is slow. Random augmentation then differs."
        yield Finding(
            call, "this `DataLoader` has no worker processes", severity="warning", advice=advice
        )
