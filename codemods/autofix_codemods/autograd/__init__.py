"""Writes in place that autograd refuses."""
