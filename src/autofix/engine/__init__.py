"""Runs rules over a tree until nothing is left to fix."""
