"""Draws text, patches and pages from a change set. Nothing here writes a file."""
