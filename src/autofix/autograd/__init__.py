"""Reads in-place faults, and the edits that would mend them, off the traces."""
