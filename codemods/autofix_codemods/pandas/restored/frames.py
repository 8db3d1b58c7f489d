"""Methods that pandas no longer has."""

import pandas


def append_rows(frame, other, **options):
    """Joins rows, frames or a list of either to a frame, as pandas' `append` did."""
    parts = list(other) if isinstance(other, (list, tuple)) else [other]
    if frame.ndim == 2 and not all(isinstance(part, pandas.DataFrame) for part in parts):
        parts = [pandas.DataFrame(parts)]
    joined = pandas.concat([frame, *parts], **options)
    return joined if len(frame) else joined.infer_objects()
