"""Reads old releases from the package index as data. Nothing in them is built or run."""
