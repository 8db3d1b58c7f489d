"""Puts a change set somewhere: on a branch, on a remote, or into the working files."""
