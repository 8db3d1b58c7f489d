"""Turns an in-place error that a run showed into faults, one for each way to mend it."""
