"""Raises the pins that exclude what the fixes need, or what the environment holds."""
