"""Runs generated programs on real torch, before and after autofix, and says how each fared.

`python tests/support/random_trials.py COUNT --first-seed N` runs any number;
`--show` prints the programs that had one outcome.
"""

import argparse
import difflib
import gc
import re
import sys
import tempfile
import warnings
from collections import Counter
from enum import Enum
from itertools import product
from pathlib import Path

import torch

from autofix import Settings, plan
from autograd_oracle import forgiving_autograd
from random_programs import with_reference


class Outcome(Enum):
    LEFT_ALONE = "works, and no error is reported"
    FALSE_ALARM = "works, but an error is reported"
    NEEDLESS_EDIT = "works, but is edited"
    MENDED = "broken, and mended"
    REPORTED = "broken, and a finding is left to a person"
    MISSED = "broken, and no finding is left"
    UNJUDGED = "broken, and runs after the edit, but the oracle cannot run it"
    WRONG_EDIT = "a safe edit changes the numbers"
    SKIPPED = "autofix could not read it"


FAILURES = {Outcome.NEEDLESS_EDIT, Outcome.WRONG_EDIT, Outcome.SKIPPED}


def run_every_way(source):
    """For each setting of the flags, the results, weights and gradients; None if torch refuses."""
    namespace = {}
    exec(source, namespace)
    # A flag that is never tested is named only where it is passed on.
    tests = " ".join(line for line in source.splitlines() if " if " in line)
    settings = [(False, True) if flag in tests else (False,) for flag in ("first", "second")]
    return [_run(namespace["main"], flags) for flags in product(*settings)]


def _run(main, flags):
    torch.default_generator.manual_seed(0)
    try:
        results, parameters = main(*flags)
    except RuntimeError as error:
        if not any(
            word in str(error) for word in ("inplace", "in-place", "single memory location")
        ):
            raise
        return None
    gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
    return [tensor.detach() for tensor in (*results, *parameters, *gradients)]


def _agree(ones, others):
    return others is not None and all(
        one.shape == other.shape and torch.allclose(one, other, 1e-4, 1e-5, equal_nan=True)
        for one, other in zip(ones, others, strict=True)
    )


def judge(source, edited, left=(), reference=None):
    """`left` holds the severity of each finding that was not fixed.

    `reference` says what the writes to leaves and expansions mean, if the source has any.
    """
    before = run_every_way(source)
    works = None not in before
    if edited == source:
        if works:
            return Outcome.FALSE_ALARM if "error" in left else Outcome.LEFT_ALONE
        return Outcome.REPORTED if left else Outcome.MISSED
    try:
        after = run_every_way(edited)
        with forgiving_autograd():
            after_forgiven = run_every_way(edited) if None in after else after
    except Exception:
        return Outcome.WRONG_EDIT
    with forgiving_autograd():
        meant = run_every_way(reference or source)
        # A write to a leaf or an expansion stops even the forgiving autograd.
        unedited = run_every_way(source) if None in after_forgiven else meant
    runs = zip(before, meant, after, after_forgiven, unedited, strict=True)
    for old, wanted, new, forgiven, was_forgiven in runs:
        if old and not _agree(old, new):
            return Outcome.WRONG_EDIT
        # Where another fault is left, the edit must still keep what the program means.
        is_stopped = not (new or forgiven or was_forgiven)
        if not old and wanted and not is_stopped and not _agree(wanted, new or forgiven):
            return Outcome.WRONG_EDIT
    if works:
        return Outcome.NEEDLESS_EDIT
    if None in after:
        return Outcome.REPORTED if left else Outcome.MISSED
    is_judged = all(old or wanted for old, wanted in zip(before, meant, strict=True))
    return Outcome.MENDED if is_judged else Outcome.UNJUDGED


def _with_fills_left(reference, edited):
    """A fill that torch accepts, and that was only reported, still reaches every repeat."""
    for line in re.findall(r"wide\d+ = .*\.expand\(4, 4\)(?=\n)", edited):
        reference = reference.replace(f"{line}.clone()", line)
    return reference


def trial(seed, folder):
    """The outcome of one program, and a listing that shows its edits and findings."""
    (source, reference), path = with_reference(seed), folder / "program.py"
    path.write_text(source)
    result = plan([path], Settings(select=["autograd"], jobs=1, root=folder))
    edited = result.changes[0].after.decode() if result.changes else source
    left = [finding.severity for finding in result.left]
    outcome = Outcome.SKIPPED if result.skipped else judge(source, edited, left, reference)
    if outcome is Outcome.WRONG_EDIT and left:
        other = judge(source, edited, left, _with_fills_left(reference, edited))
        outcome = other if other is Outcome.MENDED else outcome
    listing = [
        f"seed {seed}: {outcome.value}",
        *difflib.unified_diff(source.splitlines(), edited.splitlines(), n=999, lineterm=""),
        *([source] if edited == source else []),
        *(f"{f.location.line}: {f.severity}[{f.rule}] {f.message}" for f in result.findings),
        *(each.reason for each in result.skipped),
    ]
    return outcome, "\n".join(listing)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--show", action="append", default=[], choices=Outcome.__members__)
    options = parser.parse_args()
    torch.set_num_threads(1)
    gc.freeze()  # Each collection would walk all of torch's objects.
    warnings.filterwarnings("ignore", ".* on expanded tensors is deprecated")
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first_seed, options.first_seed + options.count):
            outcome, listing = trial(seed, Path(folder))
            counts[outcome] += 1
            if outcome in FAILURES or outcome.name in options.show:
                print(listing, end="\n\n", flush=True)
    for outcome in Outcome:
        print(f"{counts[outcome]:6} {outcome.name:13} {outcome.value}")
    return any(counts[outcome] for outcome in FAILURES)


if __name__ == "__main__":
    sys.exit(main())
