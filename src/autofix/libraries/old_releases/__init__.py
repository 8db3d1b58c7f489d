"""Mends code from the release that it was written for, which `--download` lets autofix read."""
